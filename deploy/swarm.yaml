# A Swarm stack. Every node must be able to get PLYGRID_IMAGE.
#
#   openssl rand -hex 24 | tee client-token | docker secret create plygrid-client-token -
#   openssl rand -hex 24 | docker secret create plygrid-worker-token -
#   PLYGRID_IMAGE=... docker stack deploy -c deploy/swarm.yaml plygrid
version: "3.8"

services:
  coordinator:
    image: ${PLYGRID_IMAGE:-plygrid}
    command: [coordinator, --listen=0.0.0.0:7420, --http=0.0.0.0:7421]
    environment:
      PLYGRID_TOKEN_FILE: /run/secrets/plygrid-client-token
      PLYGRID_WORKER_TOKEN_FILE: /run/secrets/plygrid-worker-token
      PLYGRID_CLUSTER: http://127.0.0.1:7420
      PLYGRID_TABLE: ${PLYGRID_TABLE:-256MiB}
    secrets: [plygrid-client-token, plygrid-worker-token]
    volumes:
      - coordinator:/data
    # Swarm cannot publish on loopback alone, so no port is published. Add one together with swarm.tls.yaml.
    healthcheck:
      test: [CMD, plygrid, status]
      interval: 5s
      start_period: 2m
    deploy:
      replicas: 1
      endpoint_mode: dnsrr
      placement:
        # The volume stays on one node, so the coordinator must too. With several managers, use a label.
        constraints: [node.role == manager]

  worker:
    image: ${PLYGRID_IMAGE:-plygrid}
    command: [worker]
    environment:
      PLYGRID_COORDINATOR: http://coordinator:7420
      PLYGRID_TOKEN_FILE: /run/secrets/plygrid-worker-token
      PLYGRID_THREADS: ${PLYGRID_THREADS:-1}
      PLYGRID_TABLE: ${PLYGRID_TABLE:-256MiB}
    secrets: [plygrid-worker-token]
    stop_grace_period: 30s
    deploy:
      replicas: ${PLYGRID_WORKERS:-4}
      endpoint_mode: dnsrr

volumes:
  coordinator:

secrets:
  plygrid-client-token:
    external: true
  plygrid-worker-token:
    external: true

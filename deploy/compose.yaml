# In this folder:  docker compose up --build --detach --scale worker=2
# Then ./lab measures speedup against latency.
#
# PLYGRID_LATENCY   delay on each hop, for jobs that name none (default: as it was last set, or 0us)
# PLYGRID_TABLE     each process's table (default 256MiB)
# PLYGRID_PORT, PLYGRID_HTTP_PORT   the host's loopback ports (default 7420 and 7421)
#
# For TLS, add compose.tls.yaml.

x-plygrid: &plygrid
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    target: ${PLYGRID_BUILD_TARGET:-image}
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  coordinator:
    <<: *plygrid
    # As a variable, the latency would also reach commands that are run in this container, and override later changes.
    command: [coordinator, --listen=0.0.0.0:7420, --http=0.0.0.0:7421, --create-tokens, "--latency=${PLYGRID_LATENCY:-}"]
    environment:
      PLYGRID_TOKEN_FILE: /data/client-token
      PLYGRID_WORKER_TOKEN_FILE: /tokens/worker-token
      PLYGRID_CLUSTER: http://127.0.0.1:7420
      PLYGRID_TABLE: ${PLYGRID_TABLE:-256MiB}
    ports:
      - 127.0.0.1:${PLYGRID_PORT:-7420}:7420
      - 127.0.0.1:${PLYGRID_HTTP_PORT:-7421}:7421
    volumes:
      - coordinator:/data
      - tokens:/tokens
    healthcheck:
      test: [CMD, plygrid, status]
      interval: 5s
      timeout: 5s
      start_period: 2m

  worker:
    <<: *plygrid
    command: [worker]
    environment:
      PLYGRID_COORDINATOR: http://coordinator:7420
      PLYGRID_CLUSTER: http://coordinator:7420
      PLYGRID_TOKEN_FILE: /tokens/worker-token
      PLYGRID_THREADS: ${PLYGRID_THREADS:-1}
      PLYGRID_TABLE: ${PLYGRID_TABLE:-256MiB}
    depends_on:
      coordinator:
        condition: service_healthy
    # Its data goes with its container, where a volume would be left behind. Its user can write nowhere else.
    read_only: false
    volumes:
      - tokens:/tokens:ro
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, plygrid, status, --expect-local-worker]
      interval: 10s
      timeout: 5s
      start_period: 2m

volumes:
  coordinator:
  tokens:

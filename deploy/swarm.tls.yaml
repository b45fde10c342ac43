# TLS for swarm.yaml.
#
#   deploy/make-certificate deploy/tls
#   docker secret create plygrid-tls-cert deploy/tls/cert.pem
#   docker secret create plygrid-tls-key deploy/tls/key.pem
#   PLYGRID_IMAGE=... docker stack deploy -c deploy/swarm.yaml -c deploy/swarm.tls.yaml plygrid
version: "3.8"

services:
  coordinator:
    environment:
      PLYGRID_TLS_CERT: /run/secrets/plygrid-tls-cert
      PLYGRID_TLS_KEY: /run/secrets/plygrid-tls-key
      PLYGRID_TLS_CA: /run/secrets/plygrid-tls-cert
      PLYGRID_CLUSTER: https://127.0.0.1:7420
    secrets: [plygrid-tls-cert, plygrid-tls-key]

  worker:
    environment:
      PLYGRID_TLS_CA: /run/secrets/plygrid-tls-cert
      PLYGRID_COORDINATOR: https://coordinator:7420
    secrets: [plygrid-tls-cert]

secrets:
  plygrid-tls-cert:
    external: true
  plygrid-tls-key:
    external: true

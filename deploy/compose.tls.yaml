# TLS for compose.yaml. In this folder:
#
#   ./make-certificate tls && chmod 644 tls/key.pem
#   docker compose -f compose.yaml -f compose.tls.yaml up --build --scale worker=4
#
# Compose mounts the key with its mode on the host, and the container's user is not its owner. The folder, which only
# its owner can enter, keeps it private.
#
# PLYGRID_TLS_FOLDER   where cert.pem and key.pem are (default ./tls)

services:
  coordinator:
    environment:
      PLYGRID_TLS_CERT: /run/secrets/tls-cert
      PLYGRID_TLS_KEY: /run/secrets/tls-key
      PLYGRID_TLS_CA: /run/secrets/tls-cert
      PLYGRID_CLUSTER: https://127.0.0.1:7420
    secrets: [tls-cert, tls-key]

  worker:
    environment:
      PLYGRID_TLS_CA: /run/secrets/tls-cert
      PLYGRID_COORDINATOR: https://coordinator:7420
      PLYGRID_CLUSTER: https://coordinator:7420
    secrets: [tls-cert]

secrets:
  tls-cert:
    file: ${PLYGRID_TLS_FOLDER:-./tls}/cert.pem
  tls-key:
    file: ${PLYGRID_TLS_FOLDER:-./tls}/key.pem

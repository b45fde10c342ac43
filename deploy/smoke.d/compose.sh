# Three workers under Compose: a solve, a small sweep, a solve through which it is scaled, and one through which a link and
# then containers fail. Then two, with TLS.

export COMPOSE_PROJECT_NAME=plygrid-smoke-$$ PLYGRID_BUILD_TARGET=prebuilt PLYGRID_TABLE=64MiB
export PLYGRID_PORT=${PLYGRID_PORT:-17420} PLYGRID_HTTP_PORT=${PLYGRID_HTTP_PORT:-17421}
compose() { if docker compose version > /dev/null 2>&1; then docker compose "$@"; else docker-compose "$@"; fi; }
tear_down() { compose down --volumes --rmi local --timeout 5; }

PLYGRID_LATENCY=100us compose up --build --detach --scale worker=2
cluster=(--cluster "http://127.0.0.1:$PLYGRID_PORT")
docker cp "$(compose ps -q coordinator):/data/client-token" "$scratch/token"
[[ $("$plygrid" status "${cluster[@]}" 2>&1) == *"token is missing"* ]] || fail "the cluster is open without a token"
cluster+=(--token-file "$scratch/token")

has_workers() { "$plygrid" status "${cluster[@]}" --json | jq -e ".workers | length == $1"; }
eventually has_workers 2

# Without the variable, Compose also recreates the coordinator.
job=$("$plygrid" solve "${search[@]}" "${cluster[@]}" --detach)
compose up --detach --scale worker=3
eventually has_workers 3
"$plygrid" status "${cluster[@]}" --json | jq -e '.latency_us == 100' > /dev/null || fail "scaling lost the latency"
is_shared() {
  "$plygrid" job show "$job" "${cluster[@]}" --json |
    jq -e '.state == "running" and .latency.requested_us == 100 and ([.workers[] | select(.nodes > 0)] | length >= 3)'
}
eventually is_shared
"$plygrid" job cancel "$job" "${cluster[@]}" > /dev/null

page=http://127.0.0.1:$PLYGRID_HTTP_PORT
[[ $(curl -fsS "$page/") == *"<title>"* ]] || fail "the dashboard is not served"
curl -fsS -H "Authorization: Bearer $(cat "$scratch/token")" "$page/api/v1/cluster" |
  jq -e '.workers | length == 3' > /dev/null || fail "the dashboard does not show the workers"
mapfile -t workers < <(compose ps -q worker)
[[ $(docker inspect --format '{{.Config.User}}' "${workers[0]}") == 65532:65532 ]] || fail "a worker runs as root"
[[ $(docker inspect --format '{{range .Mounts}}{{.Destination}}{{end}}' "${workers[0]}") == /tokens ]] ||
  fail "a worker has a volume of its own, which scaling down would leave behind"
# A static binary that loads a name-service module can crash.
echo "hosts: myhostname" > "$scratch/nsswitch.conf"
compose run --rm --no-deps -T --volume "$scratch/nsswitch.conf:/etc/nsswitch.conf:ro" --volume "$scratch/token:/token:ro" \
  --user "$(id -u)" worker status --token-file /token > /dev/null || fail "names are looked up by the host's modules"
is_healthy() { [[ $(docker inspect --format '{{.State.Health.Status}}' "$1") == healthy ]]; }
eventually is_healthy "${workers[0]}"

compose exec -T coordinator plygrid solve "${search[@]}" --depth 16 --cold --json > "$scratch/result"
expect_value_and_links 16 < "$scratch/result"
jq -e '([.workers[] | select(.nodes > 0)] | length == 3) and .store.remote_hits > 0 and .latency.requested_us == 100' \
  "$scratch/result" > /dev/null || fail "the work or the latency is not as set: $(cat "$scratch/result")"

"$plygrid" lab speedup "${cluster[@]}" --workers 1,2 --latency 0us,1ms --depth 12 --random 3 --out "$scratch/lab" --json |
  jq -e '.mode == "real" and (.runs | length == 4) and (.fits | length == 2)' > /dev/null || fail "the sweep is incomplete"
# The script writes beside itself.
mkdir "$scratch/copy" && cp lab "$scratch/copy"
COMPOSE_FILE=$PWD/compose.yaml "$scratch/copy/lab" speedup --mode cluster --latency 0us,1ms --depth 12 --random 2 --json |
  jq -e '.machine.cores as $cores | .mode == "real" and all(.runs[]; .workers <= $cores and .round_trip_us > 0)' > /dev/null ||
  fail "the sweep from inside has too many workers, or no round trip"
[[ -s $scratch/copy/plygrid-lab/report.html ]] || fail "the report was not copied out"

job=$("$plygrid" solve "${search[@]}" --depth 20 --cold "${cluster[@]}" --detach)
is_deep() { "$plygrid" job show "$job" "${cluster[@]}" --json | jq -e '.depth >= 14'; }
eventually is_deep
has_links() { "$plygrid" status "${cluster[@]}" --json | jq -e "[.links[] | select(.up and .entries > 0)] | length == $1"; }
eventually has_links 6
address=$(docker inspect --format '{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}' "${workers[2]}")
nsenter --target "$(docker inspect --format '{{.State.Pid}}' "${workers[0]}")" --net ip route add blackhole "$address"
eventually has_links 4
has_workers 3 > /dev/null || fail "losing a link lost a worker"
docker kill "${workers[0]}"
docker network disconnect "${COMPOSE_PROJECT_NAME}_default" "${workers[1]}"
"$plygrid" job show "$job" "${cluster[@]}" --json | jq -e '.state == "running"' > /dev/null || fail "the job ended before the faults"
eventually has_workers 1
docker network connect "${COMPOSE_PROJECT_NAME}_default" "${workers[1]}"
eventually has_workers 2
"$plygrid" job wait "$job" "${cluster[@]}" --json | expect_sequential_value 20

tear_down
export COMPOSE_FILE=compose.yaml:compose.tls.yaml PLYGRID_TLS_FOLDER=$scratch/tls
./make-certificate "$PLYGRID_TLS_FOLDER" && chmod 644 "$PLYGRID_TLS_FOLDER/key.pem"
compose up --build --detach --scale worker=2
for container in $(compose ps -q); do eventually is_healthy "$container"; done
docker cp "$(compose ps -q coordinator):/data/client-token" "$scratch/token"
! "$plygrid" status "${cluster[@]}" 2> /dev/null || fail "the cluster answers without TLS"
cluster=(--cluster "https://localhost:$PLYGRID_PORT" --token-file "$scratch/token" --tls-ca "$PLYGRID_TLS_FOLDER/cert.pem")
eventually has_workers 2
[[ $(curl -fsS --cacert "$PLYGRID_TLS_FOLDER/cert.pem" "https://localhost:$PLYGRID_HTTP_PORT/") == *"<title>"* ]] ||
  fail "the dashboard is not served over TLS"
compose exec -T coordinator plygrid solve "${search[@]}" --depth 16 --json | expect_value_and_links 16

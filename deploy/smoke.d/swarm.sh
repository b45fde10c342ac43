# The stack, with three workers, on a one-node swarm that exists only for this test: without TLS, and then with it.

[[ $(docker info --format '{{.Swarm.LocalNodeState}}') == inactive ]] || fail "this engine is already in a swarm"
export PLYGRID_IMAGE=plygrid-smoke-$$ PLYGRID_TABLE=64MiB PLYGRID_WORKERS=3
stack=plygrid-smoke-$$
containers() { docker ps --quiet "$@" --filter "label=com.docker.stack.namespace=$stack"; }
is_gone() { [[ -z $(containers --all) ]]; }
tear_down() {
  docker stack rm "$stack" && (eventually is_gone)
  docker swarm leave --force
  docker volume rm "${stack}_coordinator"
  docker image rm "$PLYGRID_IMAGE"
}

docker build --quiet --file Dockerfile --target prebuilt --tag "$PLYGRID_IMAGE" ..
docker swarm init --listen-addr 127.0.0.1 --advertise-addr 127.0.0.1 > /dev/null
for role in client worker; do od -An -N24 -tx1 /dev/urandom | tr -d ' \n' | docker secret create "plygrid-$role-token" -; done
docker stack deploy --resolve-image never --compose-file swarm.yaml "$stack"

inside() { docker exec "$(containers --filter "name=${stack}_coordinator")" plygrid "$@"; }
has_workers() { inside status --json | jq -e '.workers | length == 3'; }
eventually has_workers
inside solve "${search[@]}" --depth 15 --json | expect_sequential_value 15

./make-certificate "$scratch/tls"
for part in cert key; do docker secret create "plygrid-tls-$part" "$scratch/tls/$part.pem"; done
docker stack deploy --resolve-image never --compose-file swarm.yaml --compose-file swarm.tls.yaml "$stack"
has_tls() { inside status --cluster https://localhost:7420 --json | jq -e '.workers | length == 3'; }
eventually has_tls
inside solve "${search[@]}" --depth 16 --json | expect_value_and_links 16

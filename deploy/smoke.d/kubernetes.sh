# Has a real API server accept the manifests, without TLS and then with it. There is no kubelet, so Docker runs each
# pod's container with the arguments, variables and secrets that the server holds, and this script makes the probes.

cp -r kubernetes kubernetes-tls "$scratch"
rm -f "$scratch"/kubernetes-tls/*.pem
./make-certificate "$scratch/kubernetes-tls"
for role in client worker; do openssl rand -hex 24 > "$scratch/kubernetes/$role-token"; done
admin=$(openssl rand -hex 24)
echo "$admin,admin,admin,system:masters" > "$scratch/users.csv"
openssl genrsa -out "$scratch/accounts.key" 2048 2> /dev/null

start etcd --data-dir "$scratch/etcd" --listen-peer-urls http://127.0.0.1:12380 \
  --listen-client-urls http://127.0.0.1:12379 --advertise-client-urls http://127.0.0.1:12379
start kube-apiserver --etcd-servers http://127.0.0.1:12379 --bind-address 127.0.0.1 --advertise-address 127.0.0.1 \
  --endpoint-reconciler-type none --secure-port 16443 --cert-dir "$scratch/certs" --token-auth-file "$scratch/users.csv" \
  --service-account-issuer smoke --service-account-key-file "$scratch/accounts.key" \
  --service-account-signing-key-file "$scratch/accounts.key" --service-cluster-ip-range 10.96.0.0/24

kube() {
  kubectl --kubeconfig /dev/null --cache-dir "$scratch/cache" --server https://127.0.0.1:16443 --token "$admin" \
    --certificate-authority "$scratch/certs/apiserver.crt" "$@"
}
eventually kube get --raw /readyz
# Warnings include any breach of the namespace's restricted pod security level.
kube apply --kustomize "$scratch/kubernetes" --validate=strict --warnings-as-errors
kube --namespace plygrid scale deployment worker --replicas 16
[[ $(kube --namespace plygrid get statefulset,deployment,service,secret --output name | wc -l) == 4 ]] || fail "an object is missing"

name=plygrid-smoke-$$
remove_pods() { docker rm --force --volumes "$name-coordinator" "$name-worker" &> /dev/null; }
tear_down() { remove_pods; docker network rm "$name"; docker image rm "$name"; }
docker build --quiet --file Dockerfile --target prebuilt --tag "$name" ..
docker network create "$name"

pod() { jq -r ".spec.template.spec | $2" "$scratch/$1.json"; }

run_pod() {
  local kind=$1 role=$2 folder options arguments path secret keys key
  folder=$(mktemp -d -p "$scratch")
  kube --namespace plygrid get "$kind" "$role" --output json > "$scratch/$role.json"
  mapfile -t options < <(pod "$role" '.containers[0] | (.env[] | "--env=\(.name)=\(.value)"),
    (.ports[]? | "--publish=127.0.0.1::\(.containerPort)")')
  mapfile -t arguments < <(pod "$role" '.containers[0].args[]')
  while read -r path secret keys; do
    kube --namespace plygrid get secret "$secret" --output json > "$folder/secret"
    for key in ${keys:-$(jq -r '.data | keys[]' "$folder/secret")}; do
      jq -j --arg key "$key" '.data[$key] | @base64d' "$folder/secret" > "$folder/$key"
      chmod 644 "$folder/$key"
      options+=("--volume=$folder/$key:$path/$key:ro")
    done
  done < <(pod "$role" '.containers[0].volumeMounts[] as $mount | .volumes[] | select(.name == $mount.name) | .secret // empty |
    [$mount.mountPath, .secretName, .items[]?.key] | join(" ")')
  docker run --detach --name "$name-$role" --network "$name" --network-alias "$role" --read-only --volume /data \
    "${options[@]}" "$name" "${arguments[@]}"
}

probe() {
  local role=$1 probe=.containers[0].$2 command port scheme
  mapfile -t command < <(pod "$role" "$probe.exec.command[]?")
  if ((${#command[@]})); then docker exec "$name-$role" "${command[@]}"; return; fi
  port=$(pod "$role" "$probe.httpGet.port")
  scheme=$(pod "$role" "$probe.httpGet.scheme")
  curl -fsS --insecure "${scheme,,}://$(docker port "$name-$role" "$port")$(pod "$role" "$probe.httpGet.path")"
}

expect_working_pods() {
  run_pod statefulset coordinator
  run_pod deployment worker
  for kind in startup readiness liveness; do eventually probe coordinator "${kind}Probe"; done
  eventually probe worker readinessProbe
  docker exec "$name-coordinator" plygrid solve "${search[@]}" --depth 14 --json | expect_sequential_value 14
  docker logs "$name-coordinator" 2> /dev/null | grep "listening on $1://" || fail "the coordinator does not serve $1"
  remove_pods
}
expect_working_pods http
kube apply --kustomize "$scratch/kubernetes-tls" --validate=strict --warnings-as-errors
expect_working_pods https

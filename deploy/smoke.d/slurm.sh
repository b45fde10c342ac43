# The batch script, under a Slurm that exists only for this test. Each of its two nodes has a network namespace, and
# resolves its own name to 127.0.1.1, as Debian does.

name=plygrid-smoke-$$
tear_down() { for node in node1 node2; do ip netns delete "$name-$node"; done; }
for node in node1 node2; do ip netns add "$name-$node"; done
ip -netns "$name-node1" link add wire type veth peer name wire netns "$name-node2"
for number in 1 2; do
  node=node$number other=$((3 - number))
  ip -netns "$name-$node" address add "10.74.20.$number/24" dev wire
  for link in lo wire; do ip -netns "$name-$node" link set "$link" up; done
  printf '%s\n' "127.0.0.1 localhost" "127.0.1.1 $node" "10.74.20.$other node$other" > "$scratch/$node.hosts"
  cat > "$scratch/$node" <<END
#!/bin/sh
exec nsenter --net=/run/netns/$name-$node unshare --uts --mount \\
  sh -c 'hostname $node && mount --bind "$scratch/$node.hosts" /etc/hosts && exec "\$@"' sh "\$@"
END
  chmod +x "$scratch/$node"
done

export SLURM_CONF=$scratch/slurm.conf
chmod 755 "$scratch"
cat > "$SLURM_CONF" <<END
ClusterName=smoke
SlurmctldHost=node1
SlurmctldPort=16817
SlurmdPort=16818
AuthInfo=socket=$scratch/munge.socket
SlurmUser=root
StateSaveLocation=$scratch
SlurmdSpoolDir=$scratch/spool-%n
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
NodeName=node[1-2] CPUs=3 RealMemory=1000
PartitionName=all Nodes=ALL Default=YES
END
head -c 128 /dev/urandom > "$scratch/munge.key"
chmod 600 "$scratch/munge.key"
start munged --foreground --force --socket "$scratch/munge.socket" --key-file "$scratch/munge.key" \
  --pid-file "$scratch/munge.pid" --seed-file "$scratch/munge.seed"
eventually test -S "$scratch/munge.socket"
start "$scratch/node1" slurmctld -D
for node in node1 node2; do start "$scratch/$node" slurmd -D; done
is_idle() { [[ $("$scratch/node1" sinfo --noheader --format %t) == idle ]]; }
eventually is_idle

cat > "$scratch/recording" <<END
#!/bin/sh
echo "\$1 \$PLYGRID_MEMORY \${7-}" >> "$scratch/shares"
exec "$plygrid" "\$@"
END
chmod +x "$scratch/recording"
PLYGRID=$scratch/recording PLYGRID_RUN=run timeout 180 "$scratch/node1" \
  sbatch --wait --ntasks=6 --mem=512M --chdir "$scratch" --output slurm.out slurm.sbatch "${search[@]}" --depth 20 ||
  fail "the batch job failed: $(cat "$scratch/slurm.out")"
expect_value_and_links 20 < "$scratch/run/result.json"
jq -e '[.workers[] | select(.nodes > 0)] | length == 2' "$scratch/run/result.json" > /dev/null || fail "a node did no work"
[[ $(grep -cE '^(worker 384MiB 3|coordinator 128MiB )$' "$scratch/shares") == 3 ]] || fail "the memory is not divided: $(cat "$scratch/shares")"
[[ $(cat "$scratch/run/token") != "$(cat "$scratch/run/token.worker")" ]] || fail "clients and workers share a token"

#!/usr/bin/env bash
# Solves one position on a Slurm allocation: a coordinator on the first node, and on each node one worker
# with all the cores that the job has there.
#
#   sbatch --nodes=4 --exclusive deploy/slurm.sbatch draughts:start --depth 22
#
# The arguments are those of `plygrid solve`. The working folder must be visible from every node. A job that is
# requeued, or submitted again with the same PLYGRID_RUN, resumes from its checkpoint.
#
# PLYGRID           the binary (default: plygrid on the PATH)
# PLYGRID_RUN       the run's folder (default: plygrid-JOBID)
# PLYGRID_ADDRESS   the first node's name or address, for workers to dial (default: its NodeAddr in Slurm)
# PLYGRID_MEMORY    each process's memory (default: a share of its node's)
#SBATCH --job-name=plygrid
#SBATCH --requeue
set -euo pipefail

plygrid=${PLYGRID:-plygrid}
run=${PLYGRID_RUN:-plygrid-$SLURM_JOB_ID}
mkdir -p "$run"
export PLYGRID_TOKEN_FILE=$run/token PLYGRID_WORKER_TOKEN_FILE=$run/token.worker
: > "$run/address"

# Slurm limits a node's processes together, so each is told its share. The coordinator takes as much as one core.
memory_for() {
  local cores=$1 mebibytes
  if ((${SLURM_MEM_PER_CPU:-0})); then
    mebibytes=$((SLURM_MEM_PER_CPU * SLURM_CPUS_ON_NODE))
  elif ((${SLURM_MEM_PER_NODE:-0})); then
    mebibytes=$SLURM_MEM_PER_NODE
  else
    mebibytes=$(($(grep -oP 'MemTotal: *\K\d+' /proc/meminfo) / 1024))
  fi
  echo "${PLYGRID_MEMORY:-$((mebibytes * cores / (SLURM_CPUS_ON_NODE + 1)))MiB}"
}

# Nodes may differ, so this runs on each.
work() {
  PLYGRID_MEMORY=$(memory_for "$SLURM_CPUS_ON_NODE") exec "$@" --threads "$SLURM_CPUS_ON_NODE"
}
export -f memory_for work

host=${PLYGRID_ADDRESS:-$(scontrol show node "$SLURMD_NODENAME" | grep -oP 'NodeAddr=\K\S+')}
listen=$host
# Debian resolves a host's own name to 127.0.1.1, which is not where the other nodes find it.
if [[ $host != localhost && $host != 127.* && $(getent ahostsv4 "$host") == 127.* ]]; then
  listen=0.0.0.0
  export PLYGRID_PEER_LISTEN=${PLYGRID_PEER_LISTEN:-0.0.0.0:0}
fi

PLYGRID_MEMORY=$(memory_for 1) "$plygrid" coordinator --listen "$listen:0" --data "$run/coordinator" --create-tokens \
  > "$run/address" 2>> "$run/coordinator.log" &
coordinator=$!
workers=
trap 'kill $workers $coordinator 2> /dev/null; wait' EXIT
until url=$(grep -o 'http[s]*://[^ ,]*' "$run/address"); do
  kill -0 "$coordinator" 2> /dev/null || { tail -n 1 "$run/coordinator.log" >&2; exit 1; }
  sleep 0.2
done
# Each node resolves the name for itself.
url=${url%%://*}://$host:${url##*:}
echo "listening on $url" > "$run/address"

# Neither option lets one worker's death end the others: the coordinator reissues its tasks.
srun --nodes="$SLURM_JOB_NUM_NODES" --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 --whole --kill-on-bad-exit=0 --wait=0 \
  bash -c 'work "$@"' work "$plygrid" worker --coordinator "$url" --token-file "$PLYGRID_WORKER_TOKEN_FILE" \
  2>> "$run/workers.log" &
workers=$!

# A signal to `solve` would cancel the job, where one to `job wait` leaves it to be resumed.
job=$("$plygrid" solve "$@" --cluster "$url" --key slurm --detach | grep -o '[0-9]*')
"$plygrid" job wait "$job" --cluster "$url" --json > "$run/result.json"
"$plygrid" job show "$job" --cluster "$url"

#!/usr/bin/env bash
# Solves one position on a Slurm allocation: a coordinator on the first node, and a worker for each task.
#
#   sbatch --ntasks=16 deploy/slurm.sbatch draughts:start --depth 22
#
# The arguments are those of `plygrid solve`. The working folder must be visible from every node. A job that is
# requeued, or submitted again with the same PLYGRID_RUN, resumes from its checkpoint.
#
# PLYGRID           the binary (default: plygrid on the PATH)
# PLYGRID_RUN       the run's folder (default: plygrid-JOBID)
# PLYGRID_ADDRESS   the first node's name or address, for workers to dial (default: its NodeAddr in Slurm)
# PLYGRID_MEMORY    each process's memory (default: an equal share of its node's)
#SBATCH --job-name=plygrid
#SBATCH --ntasks=4
#SBATCH --cpus-per-task=1
#SBATCH --requeue
set -euo pipefail

plygrid=${PLYGRID:-plygrid}
run=${PLYGRID_RUN:-plygrid-$SLURM_JOB_ID}
mkdir -p "$run"
export PLYGRID_TOKEN_FILE=$run/token PLYGRID_WORKER_TOKEN_FILE=$run/token.worker
: > "$run/address"

# Slurm limits a node's tasks together, so each process is told its share. The coordinator takes one too.
threads=${SLURM_CPUS_PER_TASK:-1}
first_tasks=${SLURM_TASKS_PER_NODE%%[(,]*}
most_tasks=$(tr , '\n' <<< "$SLURM_TASKS_PER_NODE" | cut -d '(' -f 1 | sort -n | tail -n 1)
if ((${SLURM_MEM_PER_CPU:-0})); then
  share=$((SLURM_MEM_PER_CPU * threads * first_tasks / (first_tasks + 1)))
elif ((${SLURM_MEM_PER_NODE:-0})); then
  share=$((SLURM_MEM_PER_NODE / (most_tasks + 1)))
else
  share=$(($(grep -oP 'MemTotal: *\K\d+' /proc/meminfo) / 1024 / (most_tasks + 1)))
fi
export PLYGRID_MEMORY=${PLYGRID_MEMORY:-${share}MiB}

host=${PLYGRID_ADDRESS:-$(scontrol show node "$SLURMD_NODENAME" | grep -oP 'NodeAddr=\K\S+')}
listen=$host
# Debian resolves a host's own name to 127.0.1.1, which is not where the other nodes find it.
if [[ $host != localhost && $host != 127.* && $(getent ahostsv4 "$host") == 127.* ]]; then
  listen=0.0.0.0
  export PLYGRID_PEER_LISTEN=${PLYGRID_PEER_LISTEN:-0.0.0.0:0}
fi

"$plygrid" coordinator --listen "$listen:0" --data "$run/coordinator" --create-tokens \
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
srun --cpus-per-task="$threads" --kill-on-bad-exit=0 --wait=0 \
  "$plygrid" worker --coordinator "$url" --threads "$threads" --token-file "$PLYGRID_WORKER_TOKEN_FILE" \
  2>> "$run/workers.log" &
workers=$!

# A signal to `solve` would cancel the job, where one to `job wait` leaves it to be resumed.
job=$("$plygrid" solve "$@" --cluster "$url" --key slurm --detach | grep -o '[0-9]*')
"$plygrid" job wait "$job" --cluster "$url" --json > "$run/result.json"
"$plygrid" job show "$job" --cluster "$url"

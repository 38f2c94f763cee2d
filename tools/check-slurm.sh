#!/bin/bash
# Runs the Slurm recipe of docs/fleets.md against a one-node Slurm on loopback, which it starts and stops.
# Needs root, clinfo-py on the PATH, and Debian's slurmctld, slurmd, slurm-client and munge.
set -euo pipefail

recipe=$(sed -n '/^## With Slurm/,/^clinfo-py fleet/p' "$(dirname "$0")/../docs/fleets.md" | sed '1,/^```bash/d')
work=$(mktemp -d)
daemons=()
stop() {
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    rm -rf "$work"
}
trap stop EXIT
chmod 755 "$work"
cd "$work"
mkdir state spool

export SLURM_CONF=$work/slurm.conf
node=$(hostname -s)
cat > "$SLURM_CONF" <<EOF
ClusterName=recipe
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$work/munge.socket
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
NodeName=$node NodeAddr=127.0.0.1 CPUs=$(nproc)
PartitionName=all Nodes=$node Default=YES State=UP
EOF

mungekey --create --keyfile munge.key
munged --foreground --force --socket "$work/munge.socket" --key-file "$work/munge.key" \
    --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" 2>munged.log &
daemons+=($!)
until [ -S munge.socket ]; do kill -0 "${daemons[0]}"; sleep 0.1; done
slurmctld -D 2>slurmctld.log &
daemons+=($!)
slurmd -D 2>slurmd.log &
daemons+=($!)
for _ in $(seq 60); do
    [ "$(sinfo --noheader --format %t 2>/dev/null)" != idle ] || break
    sleep 0.5
done

NODES=$node timeout 120 bash -exc "$recipe" || { tail ./*.log; exit 1; }
grep -q '"confinement": "job"' reports.*/"$(hostname).json"
echo "The Slurm recipe works."

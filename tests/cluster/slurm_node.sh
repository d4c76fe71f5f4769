#!/bin/sh
# Usage: slurm_node.sh FOLDER SCRIPT
# Starts a Slurm of one node with its files in FOLDER, and runs SCRIPT with sh until the queue is
# empty. It has no authentication and stops nothing, so it is for namespaces of its own.
set -eu
folder=$1
export SLURM_CONF="$folder/slurm.conf"
mkdir "$folder/state" "$folder/spool"
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
SlurmUser=root
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
JobCompType=jobcomp/filetxt
JobCompLoc=$folder/jobs.txt
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=only Nodes=localhost State=UP
END
slurmctld
slurmd
until [ "$(sinfo --noheader --format=%T)" = idle ]; do sleep 0.2; done
ss --listening --tcp --numeric --no-header >"$folder/listening.txt"
sh "$2" --partition=only
while [ -n "$(squeue --noheader)" ]; do sleep 0.2; done

#!/bin/sh
# Slurm's Epilog: tells the warpwatch agent that the job holds its GPUs no longer.
# It always exits with 0, since an epilog that fails drains the node.

export PATH=/usr/bin:/bin
case $SLURM_JOB_ID in
  '' | *[!0-9]*) ;;
  *) rm -f "${WARPWATCH_SLURM:-/run/warpwatch-slurm}/$SLURM_JOB_ID.job" ;;
esac
exit 0

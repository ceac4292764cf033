#!/bin/sh
# Slurm's Prolog: records the job's GPUs, user and account for the warpwatch agent.
# It always exits with 0, since a prolog that fails drains the node.

export PATH=/usr/bin:/bin LC_ALL=C
folder=${WARPWATCH_SLURM:-/run/warpwatch-slurm}
# What Slurm's GPU numbers count: "minor" (device files), "pci" (bus order, as with AutoDetect),
# or "either", which takes them only where both name the same GPUs.
order=${WARPWATCH_GPU_ORDER:-either}
driver=${WARPWATCH_NVIDIA_PROC:-/proc/driver/nvidia}
numbers=$(printf %s "$SLURM_JOB_GPUS" | tr -c 0-9 ' ')

# Prints what a pattern finds in the driver's file for the GPU at a position in bus order.
find_at_bus_position() {
  position=$1 pattern=$2
  set -- "$driver"/gpus/*/information
  [ "$position" -lt $# ] && shift "$position" && grep -o -m 1 "$pattern" "$1"
}

orders_agree() {
  [ -d "$driver/gpus" ] || return 0
  for number in $numbers; do
    minor=$(find_at_bus_position "$number" '^Device Minor:.*' | tr -cd 0-9)
    case " $numbers " in *" ${minor:-none} "*) ;; *) return 1 ;; esac
  done
}

gpus() {
  # Only this variable names a MIG slice.
  case $CUDA_VISIBLE_DEVICES in
    *MIG-* | *GPU-*) printf %s "$CUDA_VISIBLE_DEVICES" && return ;;
  esac
  case $order in
    either) orders_agree && printf %s "$SLURM_JOB_GPUS" ;;
    minor) printf %s "$SLURM_JOB_GPUS" ;;
    pci)
      uuids=
      for number in $numbers; do
        uuids=$uuids,$(find_at_bus_position "$number" 'GPU-[0-9a-f-]\{36\}') || return
      done
      printf %s "${uuids#,}"
      ;;
    *) return 1 ;;
  esac
}

field() {
  printf '%s=%s\n' "$1" "$(printf %s "$2" | tr -d '[:cntrl:]')"
}

describe() {
  # The agent takes this to mean that the job could hold any GPU.
  ids=$(gpus) || ids='?'
  field version 1 &&
    field job "$SLURM_JOB_ID" &&
    field sluid "$SLURM_JOB_SLUID" &&
    field boot "$(cat /proc/sys/kernel/random/boot_id)" &&
    field user "${SLURM_JOB_USER:-$SLURM_JOB_UID}" &&
    field account "$SLURM_JOB_ACCOUNT" &&
    field gpus "$ids"
}

record() {
  case $SLURM_JOB_ID in '' | *[!0-9]*) return 1 ;; esac
  umask 022
  draft=$folder/.$SLURM_JOB_ID.$$
  # Renamed into place, so that the agent never reads half of it.
  mkdir -p "$folder" && describe >"$draft" && mv -f "$draft" "$folder/$SLURM_JOB_ID.job" && return
  rm -f "$draft"
  return 1
}

(record) || echo "warpwatch: cannot record this job in $folder" >&2
exit 0

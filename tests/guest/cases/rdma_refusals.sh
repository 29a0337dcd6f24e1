# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Runs: long
# Machine: both
# Seconds: 60
# Mistakes with RDMA are refused with their cause, and so is the appliance method wherever it would
# not be durable or cannot work.

# shellcheck source=tests/guest/rdma.sh
. /run/source/tests/guest/rdma.sh

mirror=(pmraid create --force --level 1 --timeout 60 "$near")
appliance=$(uri appliance) general=$(uri general-purpose)
random_file data 1

# mirrors URI
mirrors() {
	"${mirror[@]}" "$1" >/dev/null
	pmraid write --timeout 60 "$near" "$1" <data
	pmraid read --timeout 60 --degraded --length 1M "$1" 2>/dev/null | cmp - data
	echo "ok: mirrored to $1"
}

# without_rdma COMMAND...
without_rdma() {
	unshare --mount sh -c 'mount -t tmpfs none /dev/infiniband && exec "$@"' sh "$@"
}

refused "this host has no RDMA device" without_rdma "${mirror[@]}" "$general"
refused "this host has no RDMA device" without_rdma pmraid-target --listen "$LISTEN" --key-file key "$far"
refused "start pmraid-target there" "${mirror[@]}" "$general"
refused "rdma link" "${mirror[@]}" "${general/$ADDRESS/198.51.100.1}"
refused "not the address of an RDMA device" \
	pmraid-target --listen 198.51.100.1:7471 --key-file key "$far"
ip link add plain type dummy
ip address add 203.0.113.1/24 dev plain
ip link set plain up
refused "not the address of an RDMA device" \
	pmraid-target --listen 203.0.113.1:7471 --key-file key "$far"
refused "cannot be reached over RDMA" "${mirror[@]}" "${general/$ADDRESS/203.0.113.1}"
ip link delete plain
refused "not the address of an RDMA device" \
	timeout 60 pmraid-target --listen 127.0.0.1:7471 --key-file key "$far"

pmraid wipe --force "$far" >/dev/null
serve "$far"
refused "is in use" pmraid-target --listen "$LISTEN" --key-file key "$near"
(umask 077 && head -c 32 /dev/urandom >wrong)
refused "has another key" "${mirror[@]}" "${general/\/key/\/wrong}"
logged target.log "it has another key"

if [[ $MACHINE == usual ]]; then
	refused "--ddio-off" "${mirror[@]}" "$appliance"
else
	mirrors "$appliance" # it has eADR
fi
stop_target

LISTEN="[$ADDRESS6]:7471" serve --ddio-off "$far"
mirrors "${appliance/$ADDRESS/[$ADDRESS6]}"
logged target.log "near at $ADDRESS6 is writing"
stop_target
LISTEN=0.0.0.0:7471 serve "$far"
mirrors "$general"
stop_target

use_fsdax "${MEMMAPS[0]}"
fallocate -l 48M "/run/mnt/${MEMMAPS[0]}/far"
serve --ddio-off "/run/mnt/${MEMMAPS[0]}/far"
refused "as a file on fsdax cannot" "${mirror[@]}" "$appliance"
mirrors "$general"
stop_target

# as_user MEMLOCK_BYTES ARGUMENT...: a target without CAP_IPC_LOCK.
as_user() {
	exec prlimit --memlock="$1" setpriv --reuid 65534 --regid 65534 --clear-groups \
		pmraid-target "${@:2}"
}

chown 65534 key "$far"
trap 'chown 0 "$far"; end_jobs' EXIT
chmod a+rw /dev/infiniband/*
start_target as_user $((8 << 20)) --ddio-off "$far"
refused "raise its memlock limit" "${mirror[@]}" "$appliance"
mirrors "$general"
stop_target
start_target as_user $((64 << 20)) --ddio-off "$far"
mirrors "$appliance"
stop_target
start_target as_user 65536 "$far"
refused "see its log" "${mirror[@]}" "$general"
logged target.log "raise the limit on locked memory"
stop_target
serve "$far"
refused "raise the limit on locked memory" \
	prlimit --memlock=65536 setpriv --bounding-set -ipc_lock "${mirror[@]}" "$general"
stop_target

# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Runs: long
# Seconds: 70
# Poison and an unbound device under a target are errors to the initiator, and the target goes on.

# shellcheck source=tests/guest/rdma.sh
. /run/source/tests/guest/rdma.sh

driver=/sys/bus/dax/drivers/device_dax
trap 'end_jobs; [[ -e $far ]] || echo "${far#/dev/}" >$driver/bind' EXIT

for method in general-purpose appliance; do
	new_mirror $method
	data_offset=$(members 'select(.slot == 1) | .data_offset' "$near" "$remote")
	start_writer first "$near" "$remote"
	writes_while healthy

	# With early kill, the target hears of poison that another program finds.
	for early in 1 0; do
		echo $early >/proc/sys/vm/memory_failure_early_kill
		"$PROGRAMS/poison" "$far" "$data_offset"
		writes_while healthy
	done

	# Linux unmaps a device whose pages are registered, and soft-RoCE then crashes the kernel.
	if [[ $method != appliance ]]; then
		echo "${far#/dev/}" >$driver/unbind
		writes_while degraded
		logged first.log "was lost by its target"
		echo "${far#/dev/}" >$driver/bind
		writes_while healthy
		logged target.log "opened $far again"
	fi
	stop_writer
	stop_target
	holds first "$far"
done

# A listed bad block on fsdax is poison that lasts.
use_fsdax "${MEMMAPS[0]}"
file=/run/mnt/${MEMMAPS[0]}/far
fallocate -l 48M "$file"
far=$file new_mirror general-purpose
random_file data 1
pmraid write --timeout 60 "$near" "$remote" <data
data_offset=$(members 'select(.slot == 1) | .data_offset' "$near" "$remote")
stop_target
device=$(device_of "${MEMMAPS[0]}")
block=$(filefrag -e -b4096 "$file" | awk -F '[:. ]+' -v at=$((data_offset / 4096)) \
	'$2 ~ /^[0-9]+$/ && $3 <= at && at <= $4 { print $5 + at - $3 }')
echo "$((block * 8)) 1" >"/sys/block/${device#/dev/}/badblocks"
serve "$file"
refused "offset 0" pmraid read --timeout 60 --degraded --length 4K "$remote"
pmraid read --timeout 60 --degraded --offset 4K --length 4K "$remote" 2>/dev/null |
	cmp -n 4096 -i 0:4096 - data
pmraid scrub --timeout 60 --repair "$near" "$remote"
pmraid read --timeout 60 --degraded --length 1M "$remote" 2>/dev/null | cmp - data
stop_target

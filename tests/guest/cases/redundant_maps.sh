# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 25
# Writable maps of mirrors and maps of parity, on devdax and on fsdax: nodes, poison and lost members.

program=$BUILD/tests/guest/redundant_maps

# on_members MEMBER...: the first two are on different nodes.
on_members() {
	local name

	export PMRAID_TEST_DEVICES=$*
	for name in the_primary_is_on_the_callers_node poison_in_the_primary_revokes_the_map \
		a_map_of_parity_survives_{poison,a_failed_member}; do
		"$program" "$name"
	done
}

bind_again() {
	local device

	for device in "${DEVICES[@]#/dev/}"; do
		[[ -e /sys/bus/dax/devices/$device/driver ]] ||
			echo "$device" >/sys/bus/dax/drivers/device_dax/bind
	done
}

use_devdax "${NVDIMMS[@]:2:3}"
trap bind_again EXIT
on_members "${DEVICES[@]}"
"$program" an_unbound_primary_revokes_the_map
bind_again
"$program" a_map_of_parity_survives_an_unbound_device

use_fsdax "${MEMMAPS[0]}"
use_fsdax "${MEMMAPS[1]}"
on_members "/run/mnt/${MEMMAPS[0]}/a" "/run/mnt/${MEMMAPS[1]}"/{b,c}

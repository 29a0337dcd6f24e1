# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 25
# Machine: both
# Poison, and a device that is taken from under a writer.

use_devdax "${NVDIMMS[@]:0:4}"
export PMRAID_TEST_DEVICES=${DEVICES[*]}
programs=$BUILD/tests/guest

# QEMU's modules keep no shutdown count, and only root can place a dax device's bad blocks.
expect "health as root" "$("$programs/member_health" "${DEVICES[0]}")" \
	"count unknown, bad blocks known"
chmod o+r "${DEVICES[0]}"
expect "health as another user" \
	"$(setpriv --reuid 65534 --regid 65534 --clear-groups /proc/self/fd/3 "${DEVICES[0]}" 3<"$programs/member_health")" \
	"count unknown, bad blocks unknown"
chmod o-r "${DEVICES[0]}"

"$programs/device_faults" poison_never_fails_a_call
"$programs/device_faults" poison_under_a_strip_never_fails_a_call

status=0
"$programs/device_faults" a_writer_outlives_an_unbound_device || status=$?
echo "${DEVICES[1]#/dev/}" >/sys/bus/dax/drivers/device_dax/bind
((status == 0))
pmraid detail --json "${DEVICES[@]:0:3}" >detail.json || (($? == 1))
expect "a device that comes back stays failed" \
	"$(jq -r '[.members[].state] | join(" ")' detail.json)" \
	"active failed active"

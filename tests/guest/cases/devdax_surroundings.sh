# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 30
# Machine: recent
# Devdax as a container or an ordinary user sees it, with eADR, and with a listed bad block.

programs=$BUILD/tests/guest
random_file data 2

use_devdax "${MEMMAPS[0]}" "${NVDIMMS[0]}" "$SPOILABLE"
plain=${DEVICES[0]} eadr=${DEVICES[1]} spoilt=${DEVICES[2]}

# Only a region that declares eADR goes without flushes.
expect "eADR" "$("$programs/member_flush" "$eadr")" nothing
expect "a forced granularity" "$(PMEM2_FORCE_GRANULARITY=BYTE "$programs/member_flush" "$plain")" flush

# One device has no node, and the member has a node of another name.
mkdir nodes /dev/hidden
cp -a "$spoilt" nodes/member
mv "$eadr" "$plain" "$spoilt" /dev/hidden
trap 'mv /dev/hidden/* /dev' EXIT
create --level 1 --size 32M --force nodes/member copy
expect "nothing is printed" "$(pmraid write nodes/member copy <data 2>&1)" ""
expect "a member under another name" \
	"$(members 'select(.slot == 0) | .persistence, .node, .bad_bytes' nodes/member copy)" "dax 1 0"
pmraid namespaces --json >found.json 2>said
expect "nothing is printed by the list" "$(<said)" ""
[[ $(listed "${NVDIMMS[0]}" '.mode, .remedy') == "devdax "*"no node"* ]] ||
	fail "a missing node is not explained: $(<found.json)"

chmod a+rw nodes/member copy
said=$(setpriv --reuid 65534 --regid 65534 --clear-groups pmraid detail nodes/member copy 2>&1)
[[ $said == *"without root"*"clear-errors"* ]] || fail "a user is not warned of poison: $said"

# A machine check puts a block on the region's list, for good: QEMU's firmware cannot clear it.
offset=$(($(members 'select(.slot == 0) | .data_offset' nodes/member copy) + 0x105000))
address=$(($(<"/sys/bus/dax/devices/${spoilt#/dev/}/resource") + offset))
load mce_inject
mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
# Valid, uncorrected, found by a patrol scrub; the physical address of a 4 KiB page; bank 0 goes last.
for setting in flags=sw status=0xbd000000000000c0 misc=0x8c "addr=$(printf %#x "$address")" bank=0; do
	echo "${setting#*=}" >"/sys/kernel/debug/mce-inject/${setting%=*}"
done
region=${SPOILABLE//[a-z]/}
for ((try = 0; try < 100; try++)); do
	[[ -z $(<"$ND/region${region%.*}/badblocks") ]] || break
	sleep 0.2
done
expect "the member's bad bytes" "$(members 'select(.slot == 0) | .bad_bytes' nodes/member copy)" 4096
pmraid namespaces --json >found.json
expect "the namespace's" "$(listed "$SPOILABLE" '.bad_bytes, .health')" "4096 warning"
expect "clearing names the block" "$("$programs/clear_device" "${spoilt#/dev/}" 0 $((16 << 20)))" \
	"$address 4096"
expect "and no byte outside its range" \
	"$("$programs/clear_device" "${spoilt#/dev/}" $((offset + 1024)) 512)" "$((address + 1024)) 512"
pmraid read --length 2M nodes/member copy 2>/dev/null | cmp - data

pmraid scrub --repair nodes/member copy >/dev/null
expect "a block that cannot be cleared, but takes its rewrite, stays listed and fails nothing" \
	"$(members 'select(.slot == 0) | .state, .bad_bytes' nodes/member copy)" "active 4096"
pmraid read --length 2M nodes/member copy 2>/dev/null | cmp - data

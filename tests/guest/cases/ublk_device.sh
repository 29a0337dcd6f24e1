# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Machine: recent
# Seconds: 30
# pmraid-ublk: fio verifies its data, each option does what it says, and it leaves nothing behind.

# shellcheck source=tests/guest/ublk.sh
. /run/source/tests/guest/ublk.sh
load ublk_drv
use_devdax "${NVDIMMS[@]:0:3}"
create --force --level 5 "${DEVICES[@]}"
random_file data 2
pmraid write "${DEVICES[@]}" <data

serve "${DEVICES[@]}"
holds data
expect size "$(blockdev --getsize64 "$device")" "$(pmraid detail --json "${DEVICES[@]}" | jq .size_bytes)"
expect limits "$(limits logical_block_size physical_block_size discard_max_bytes write_cache)" \
	"512 4096 0 write through"
expect "a thread on each CPU" "$(grep -l '^Name:.queue' /proc/"$server"/task/*/status |
	xargs sed -n 's/^Cpus_allowed_list:.//p' | sort | xargs)" "0 1"
verify --bssplit=512/30:4k/50:36k/15:640k/5
expect "a busy volume" "$("$UBLK" "${DEVICES[@]}" 2>busy.log || echo $? /dev/ublkc*)" \
	"1 ${device/ublkb/ublkc}"
blkdiscard -fz -o 512 -l 1M "$device" 2>/dev/null
dd if=/dev/zero of=data bs=512 seek=1 count=2048 conv=notrunc status=none
holds data
stop INT

serve --atomic blocks --discard --queues 1 "${DEVICES[@]}"
expect "block and queues" "$(limits logical_block_size) $(ls "/sys/block/${device##*/}/mq")" "4096 0"
blkdiscard -f -o 1M -l 512K "$device" 2>/dev/null
dd if=/dev/zero of=data bs=512K seek=2 count=1 conv=notrunc status=none
verify --bssplit=4k/60:36k/30:640k/10
stop HUP
pmraid read --length 2M "${DEVICES[@]}" | cmp - data

refused --degraded "$UBLK" "${DEVICES[@]:1}"
serve --readonly --degraded "${DEVICES[@]:1}"
logged "the volume is degraded"
holds data
expect read-only "$(blockdev --getro "$device")" 1
refused "$device" dd if=/dev/zero of="$device" bs=4K count=1 oflag=direct
stop TERM
expect "closed cleanly" "$(pmraid detail --json "${DEVICES[@]}" | jq -r '[.state, .needs_recovery] | join(" ")')" \
	"healthy false"
expect "left in /dev and /run" "$(echo /dev/ublk* /run/pmraid-ublk/*)" "/dev/ublk-control /run/pmraid-ublk/*"

# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Machine: recent
# Runs: long
# Seconds: 90
# pmraid-ublk is killed or stopped under load, again and again. Nothing hangs or piles up, and no
# atomic block is torn. Servers that start together each get a device.

# shellcheck source=tests/guest/ublk.sh
. /run/source/tests/guest/ublk.sh
load ublk_drv
use_devdax "${NVDIMMS[@]:0:3}"
create --force --level 5 "${DEVICES[@]}"
head -c 4M /dev/zero | tr '\0' A >first
tr A B <first >second
pmraid write "${DEVICES[@]}" <first
seed=${PMRAID_TEST_SEED:-$RANDOM}
echo "PMRAID_TEST_SEED=$seed"
RANDOM=$seed

# overwrite CPU: both letters by turns, until the device is gone.
overwrite() {
	while cat second first; do :; done | while taskset -c "$1" dd of="$device" bs=1M count=4 \
		iflag=fullblock oflag=direct conv=nocreat,notrunc status=none; do
		touch "busy$1"
	done
}

mixed=0
for ((round = 0; round < 24; round++)); do
	serve --atomic blocks "${DEVICES[@]}"
	expect "round $round: devices" "$(echo /dev/ublkc*)" "${device/ublkb/ublkc}"
	dd if="$device" bs=1M count=4 iflag=direct status=none | fold -b -w 4096 | sort -u >blocks
	! grep -qvxE 'A+|B+' blocks || fail "a block is torn"
	mixed=$((mixed + ($(wc -l <blocks) > 1)))
	rm -f busy0 busy1
	writers=()
	for cpu in 0 1; do
		overwrite $cpu 2>/dev/null &
		writers+=($!)
	done
	eventually test -e busy0 -a -e busy1
	sleep "0.$((RANDOM % 3))$((RANDOM % 10))"
	if ((round % 4 == 3)); then
		stop TERM
	else
		kill_server
	fi
	wait "${writers[@]}" || true
done
((mixed > 0)) || fail "no round was cut short between two blocks"

for i in {0..5}; do
	"$UBLK" --readonly "${DEVICES[@]}" >"name$i" &
	servers+=($!)
done
for i in {0..5}; do
	eventually test -s "name$i"
done
expect "devices of six readers" "$(sort -u name[0-5] | xargs)" "$(echo /dev/ublkb*)"
expect "their number" "$(sort -u name[0-5] | wc -l)" 6
kill "${servers[@]}"
for server in "${servers[@]}"; do
	wait "$server"
done
expect "devices at the end" "$(echo /dev/ublk*)" /dev/ublk-control

# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Machine: recent
# A benchmark of pmraid-ublk beside the nbdkit plugin under nbd-client, for an idle host:
#   tests/guest/run build tests/ublk/compare-nbd.sh
# Each serves a volume of its own on ext4 with DAX, and one fio writes to them by turns. It prints
# the medians of random 4 KiB writes a second, which are those of an emulated machine. "bare" is
# pmraid-ublk with its writes dropped, and so the most that any server could reach.

# shellcheck source=tests/guest/ublk.sh
. /run/source/tests/guest/ublk.sh
ROUNDS=5
# One job with one request at a time, and one on each CPU with 32.
declare -A loads=([1x1]='--iodepth=1'
	[2x32]='--numjobs=2 --iodepth=32 --iodepth_batch_submit=16 --iodepth_batch_complete_max=32')
declare -A devices

load ublk_drv nbd
use_fsdax "${MEMMAPS[0]}"
for level in 1 5; do
	for kind in ublk bare nbd; do
		volume=/run/mnt/${MEMMAPS[0]}/$kind$level
		members=("$volume"/{0..2})
		mkdir "$volume"
		create --level $level --size 32M "${members[@]:0:level == 1 ? 2 : 3}"
		if [[ $kind == ublk ]]; then
			serve "$volume"
		elif [[ $kind == bare ]]; then
			UBLK=$BUILD/tests/ublk/pmraid-ublk-bare serve "$volume"
		else
			nbdkit -f -U socket$level -P pid$level \
				"$BUILD/plugins/nbdkit/nbdkit-pmraid-plugin.so" "$volume" &
			servers+=($!)
			eventually test -s pid$level
			device=/dev/nbd$level
			nbd-client -unix socket$level $device -block-size 4096 -connections 2 >/dev/null 2>&1
		fi
		devices[$kind$level]=$device
	done
done

# The first round only warms up the emulator and the page tables.
jobs=()
for ((round = 0; round <= ROUNDS; round++)); do
	for name in {1,5}.{1x1,2x32}.{ublk,bare,nbd}; do
		IFS=. read -r level load kind <<<"$name"
		read -ra options <<<"${loads[$load]}"
		jobs+=(--name="$name" --stonewall --filename="${devices[$kind$level]}" "${options[@]}")
	done
done
fio --direct=1 --ioengine=libaio --rw=randwrite --bs=4k --size=16M --thread --refill_buffers \
	--norandommap --randrepeat=0 --time_based --runtime=750ms --gtod_reduce=1 \
	--clocksource=clock_gettime --group_reporting --minimal "${jobs[@]}" |
	awk -F ';' '$5 {exit 1} warm[$3]++ {print $49 >$3}'

median() {
	sort -n "$1" | sed -n "$(((ROUNDS + 1) / 2))p"
}

for name in {1,5}.{1x1,2x32}; do
	awk -v ublk="$(median "$name.ublk")" -v nbd="$(median "$name.nbd")" -v name="${name/./, }" \
		-v bare="$(median "$name.bare")" 'BEGIN {
			printf "level %s: ublk %d, NBD %d, ratio %.1f; bare %d, ratio %.1f\n",
				name, ublk, nbd, ublk / nbd, bare, bare / nbd
		}'
	echo "  samples: ublk $(xargs <"$name.ublk"); NBD $(xargs <"$name.nbd")"
done
nbd-client -d /dev/nbd1
nbd-client -d /dev/nbd5
kill "${servers[@]}"
wait "${servers[@]}"

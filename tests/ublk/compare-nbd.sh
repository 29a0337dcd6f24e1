# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Machine: recent
# A benchmark of pmraid-ublk beside the nbdkit plugin under nbd-client, in one boot of the guest:
#   tests/guest/run build tests/ublk/compare-nbd.sh
# Both serve the same volume on devdax by turns. It prints the medians of fio's random 4 KiB writes
# a second, which are those of an emulated machine.

# shellcheck source=tests/guest/ublk.sh
. /run/source/tests/guest/ublk.sh
ROUNDS=5 RUN_SECONDS=2
load ublk_drv nbd
use_devdax "${NVDIMMS[@]:0:3}"

# measure SERVER DEVICE: one job with one request at a time, and one on each CPU with 32.
measure() {
	fio --filename="$2" --direct=1 --ioengine=libaio --rw=randwrite --bs=4k --size=16M --thread \
		--refill_buffers --norandommap --time_based --runtime=$RUN_SECONDS --ramp_time=500ms \
		--gtod_reduce=1 --clocksource=clock_gettime --group_reporting --minimal \
		--name=1x1 --iodepth=1 \
		--name=2x32 --stonewall --numjobs=2 --iodepth=32 --iodepth_batch_submit=16 \
		--iodepth_batch_complete_max=32 |
		awk -F ';' -v server="$1" '$5 {exit 1} {print $49 >>server "." $3}'
}

measure_nbd() {
	rm -f socket pid
	nbdkit -f --exit-with-parent -U socket -P pid "$BUILD/plugins/nbdkit/nbdkit-pmraid-plugin.so" \
		"$@" &
	eventually test -s pid
	nbd-client -unix socket /dev/nbd0 -block-size 4096 -connections 2 >/dev/null 2>&1
	measure nbd /dev/nbd0
	nbd-client -d /dev/nbd0
	kill $!
	wait $!
}

median() {
	sort -n "$1" | sed -n "$(((ROUNDS + 1) / 2))p"
}

for level in 1 5; do
	volume=("${DEVICES[@]:0:level == 1 ? 2 : 3}")
	create --force --level $level "${volume[@]}"
	rm -f ublk.* nbd.*
	for ((round = 0; round < ROUNDS; round++)); do
		serve "${volume[@]}"
		measure ublk "$device"
		stop TERM
		measure_nbd "${volume[@]}"
	done
	for load in 1x1 2x32; do
		awk -v ublk="$(median ublk.$load)" -v nbd="$(median nbd.$load)" "BEGIN {printf \
			\"level $level, $load: ublk %d, NBD %d, ratio %.1f\\n\", ublk, nbd, ublk / nbd}"
		echo "  samples: ublk $(xargs <ublk.$load); NBD $(xargs <nbd.$load)"
	done
done

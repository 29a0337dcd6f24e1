# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 38
# Linux md, laid over our members, reads back our data and agrees with our parity and copies.

export MDADM_NO_UDEV=1
md=/sys/block/md0/md
load loop raid0 raid1 raid10 raid456
use_fsdax "${MEMMAPS[1]}"
mount=/run/mnt/${MEMMAPS[1]}

# Ragged data between two margins that must still read as zeros.
margin=70001
random_file data 13
{ head -c $margin /dev/zero && cat data && head -c $margin /dev/zero; } >window
window_bytes=$(stat -c %s window)

# md's superblock overwrites ours, which is why a user would do this on copies.
start_md() {
	local member

	loops=()
	for member in "${members[@]}"; do
		loops+=("$(losetup --find --show "$member")")
	done
	mdadm --create /dev/md0 --quiet --run --metadata=1.2 --assume-clean \
		--data-offset=$((data_offset >> 10))K --raid-devices=${#loops[@]} "$@" "${loops[@]}"
}

stop_md() {
	[[ ! -d $md ]] || mdadm --quiet --stop /dev/md0
	losetup --detach-all
}
trap stop_md EXIT

mismatches() {
	echo check >$md/sync_action
	until [[ $(<$md/sync_action) == idle ]]; do
		sleep 0.1
	done
	[[ $(<$md/last_sync_action) == check ]] || fail "md ran no check"
	cat $md/mismatch_cnt
}

# compare LEVEL MEMBER_COUNT [MDADM_OPTION...]
compare() {
	local level=$1 size chunk offset options=("${@:3}")

	mapfile -t members < <(seq -f "$mount/member%g" "$2")
	create --level "$level" --size 32M "${members[@]}"
	read -r size chunk data_offset < <(pmraid detail --json "$mount" |
		jq -r '[.size_bytes, .chunk_bytes // 0, .members[0].data_offset] | @tsv')
	offset=$(((size - window_bytes) / 2))
	pmraid write --offset $((offset + margin)) "$mount" <data

	((chunk == 0)) || options+=(--chunk=$((chunk >> 10)))
	start_md --level="$level" "${options[@]}"
	expect "level $level: md's size" "$(($(</sys/block/md0/size) * 512))" "$size"
	dd if=/dev/md0 iflag=skip_bytes,count_bytes skip=$offset count="$window_bytes" bs=1M \
		status=none | cmp - window
	echo "ok: level $level: md reads our data"
	if [[ -e $md/sync_action ]]; then
		expect "level $level: mismatches" "$(mismatches)" 0
	fi
	if [[ $level == 1 ]]; then
		printf x | dd of="${loops[1]}" bs=1 seek="$data_offset" conv=fsync status=none
		(($(mismatches) > 0)) || fail "md's check misses a changed byte"
		echo "ok: md's check finds a changed byte"
	fi
	stop_md
	rm "${members[@]}"
}

compare 0 3
if grep -qx '# CONFIG_MD_LINEAR is not set' "/run/kernel/boot/config-$(uname -r)"; then
	echo "skipped: level linear, which this Linux is built without"
else
	load linear
	compare linear 2
fi
compare 1 3
compare 10 4 --layout=n2
compare 4 3
compare 5 4 --layout=left-symmetric
compare 6 5 --layout=left-symmetric

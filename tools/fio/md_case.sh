# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The guest's half of compare-md: the same fio jobs on Linux md and on libpmraid.

export MDADM_NO_UDEV=1
namespaces=("${NVDIMMS[@]:0:5}")

# measure NAME FIO_OPTION...: leaves NAME.json. O_DIRECT and O_SYNC make md's writes durable.
measure() {
	fio --output-format=json --output="$1.json" --name=global --thread "${@:2}" \
		--direct=1 --sync=1 --bs=4k --size=32M --norandommap --disk_util=0 --time_based \
		--clocksource=clock_gettime --ramp_time=500ms --runtime=2 --stonewall \
		--name=write --rw=randwrite --name=read --rw=randread
	jq -e '.jobs[0].write.iops > 0 and .jobs[1].read.iops > 0' "$1.json" >/dev/null ||
		fail "$1 did no I/O: $(<"$1.json")"
	echo "ok: measured $1"
}

# on_md NAME LEVEL MEMBER_COUNT POLICY [MDADM_OPTION...]
on_md() {
	local disks=() namespace

	for namespace in "${namespaces[@]:0:$3}"; do
		disks+=("$(device_of "$namespace")")
	done
	mdadm --create /dev/md0 --quiet --run --metadata=1.2 --assume-clean --level="$2" \
		--raid-devices="$3" --consistency-policy="$4" "${@:5}" "${disks[@]}"
	expect "$1: consistency policy" "$(</sys/block/md0/md/consistency_policy)" "$4"
	measure "$1" --ioengine=psync --filename=/dev/md0 --allow_file_create=0
	mdadm --quiet --stop /dev/md0
	mdadm --zero-superblock "${disks[@]}"
}

# on_pmraid NAME LEVEL MEMBER_COUNT [CREATE_OPTION...]
on_pmraid() {
	local members=("${DEVICES[@]:0:$3}")

	create --force --level "$2" "${@:4}" "${members[@]}"
	measure "$1" --ioengine="external:$BUILD/fio/pmraid.so" \
		--pmraid_volume="$(IFS=: && echo "${members[*]}")"
}

# report TITLE MD_NAME OUR_NAME
report() {
	jq -rs '["write", "read"][] as $job | map(.jobs[] | select(.jobname == $job)[$job].iops) |
		[$job, (.[] | round), (.[1] / .[0])] | @tsv' "$2.json" "$3.json" |
		while read -r job md ours ratio; do
			printf '%-18s%-7s%10s%16s%18.1f\n' "$1" "$job" "$md" "$ours" "$ratio"
		done
}

load raid1 raid456
set_mode fsdax "${namespaces[@]}"
on_md md1 1 2 resync
on_md md5 5 5 resync --chunk=64
on_md md5ppl 5 5 ppl --chunk=64
use_devdax "${namespaces[@]}"
on_pmraid ours1 1 2
on_pmraid ours5 5 5 --chunk 64K

echo "EMULATED: 4 KiB random, durable, one thread; $(jq -r '."fio version"' md1.json), Linux $(uname -r)"
printf '%-25s%10s%16s%18s\n' against 'md IOPS' 'libpmraid IOPS' 'ratio (emulated)'
report 'RAID 1' md1 ours1
report 'RAID 5' md5 ours5
report 'RAID 5 with PPL' md5ppl ours5

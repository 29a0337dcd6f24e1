# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What every guest case may use. A case runs under `set -euo pipefail` in an empty directory, with
# the tools on its PATH. Namespaces keep their mode and contents from one case to the next.

# shellcheck disable=SC2034
BUILD=/run/build
ND=/sys/bus/nd/devices
NVDIMM_COUNT=6

fail() {
	echo "failed: $*" >&2
	exit 1
}

# eventually COMMAND...
eventually() {
	local deadline=$((SECONDS + 120))

	until "$@"; do
		((SECONDS < deadline)) || fail "never true: $*: $(tail ./*.log 2>/dev/null)"
		sleep 0.1
	done
}

# expect WHAT GOT WANTED
expect() {
	[[ $2 == "$3" ]] || fail "$1: got '$2', wanted '$3'"
	echo "ok: $1"
}

# refused TEXT COMMAND...: the command exits 1 and says TEXT.
refused() {
	local said status=0

	said=$("${@:2}" 2>&1) || status=$?
	[[ $status == 1 && $said == *"$1"* ]] || fail "${*:2}: wanted '$1', got status $status: $said"
	echo "ok: refused: ${*:2}"
}

# -C /dev/null: ndctl's modprobe rule would look for libnvdimm in the host's tree.
load() {
	modprobe -C /dev/null -d /run/kernel -a "$@"
}

# is_unarmed REGION_DIRECTORY
is_unarmed() {
	local mapping

	mapping=$(<"$1/mapping0")
	[[ $(<"$ND/${mapping%%,*}/nfit/flags") == *not_armed* ]]
}

# Sets MEMMAPS (768 MiB each) and NVDIMMS (48 MiB each) to namespace names, node 0's first. On the
# recent machine it also sets UNARMED, VIRTIO and SPOILABLE, which are in neither list. One case
# may give SPOILABLE a bad block that stays.
find_namespaces() {
	local node region

	MEMMAPS=() NVDIMMS=() UNARMED='' VIRTIO='' SPOILABLE=''
	for node in 0 1; do
		for region in "$ND"/region*; do
			[[ -e $ND/namespace${region##*region}.0 ]] || continue
			if [[ $(<"$region/../provider") == virtio-pmem ]]; then
				VIRTIO=namespace${region##*region}.0
			elif [[ $(<"$region/numa_node") != "$node" || $(<"$region/../provider") == CXL ]]; then
				continue
			elif [[ -e $region/mapping0 ]] && is_unarmed "$region"; then
				UNARMED=namespace${region##*region}.0
			elif [[ $(<"$region/size") == $((64 << 20)) ]]; then
				SPOILABLE=namespace${region##*region}.0
			elif [[ -e $region/mapping0 ]]; then
				NVDIMMS+=("namespace${region##*region}.0")
			else
				MEMMAPS+=("namespace${region##*region}.0")
			fi
		done
	done
}

# The kernel probes regions in the background.
wait_for_regions() {
	local try

	for ((try = 0; try < 100; try++)); do
		cat "$ND"/ndbus*/wait_probe >/dev/null
		find_namespaces
		((${#MEMMAPS[@]} == 2 && ${#NVDIMMS[@]} == NVDIMM_COUNT)) &&
			[[ $MACHINE == usual || ($UNARMED && $VIRTIO && $SPOILABLE) ]] && return
		sleep 0.2
	done
	fail "found only these namespaces: ${MEMMAPS[*]} ${NVDIMMS[*]}"
}

# device_of NAMESPACE: prints its /dev/daxN.M or /dev/pmemN.
device_of() {
	local region=${1//[a-z]/} device

	region=${region%.*}
	for device in /dev/dax"$region".* "/dev/pmem$region"; do
		[[ -e $device ]] && echo "$device" && return
	done
	fail "$1 has no device"
}

# set_mode devdax|fsdax NAMESPACE...
set_mode() {
	local namespace mode=${1/devdax/dax}

	mode=${mode/fsdax/memory}
	for namespace in "${@:2}"; do
		[[ $(<"$ND/$namespace/mode") == "$mode" ]] ||
			ndctl create-namespace --force --reconfig="$namespace" --mode="$1" >/dev/null
	done
}

# use_devdax NAMESPACE...: makes them devdax, and sets DEVICES to their devices.
use_devdax() {
	local namespace

	set_mode devdax "$@"
	DEVICES=()
	for namespace; do
		DEVICES+=("$(device_of "$namespace")")
	done
}

# use_fsdax NAMESPACE [MKFS_OPTION...]: mounts an empty ext4 with -o dax on /run/mnt/NAMESPACE. The
# stride aligns most extents to 2 MiB, which huge pages need.
use_fsdax() {
	local device

	set_mode fsdax "$1"
	device=$(device_of "$1")
	mkfs.ext4 -qF -b 4096 -m 0 -E stride=512,nodiscard,lazy_journal_init "${@:2}" "$device" >/dev/null
	mkdir -p "/run/mnt/$1"
	mount -t ext4 -o dax,noinit_itable "$device" "/run/mnt/$1"
}

# cover FILE_OR_DIRECTORY PATH: shows it at a path in /sys, until uncover or the end of the case.
cover() {
	mount --bind "$1" "$2"
	echo "$2" >>/run/covered
}

uncover() {
	[[ ! -e /run/covered ]] || xargs umount </run/covered
	rm -f /run/covered
}

unmount_all() {
	local directory

	uncover
	for directory in /run/mnt/*; do
		[[ -d $directory ]] || continue
		umount "$directory"
		rmdir "$directory"
	done
}

# random_file PATH MIB: bytes that differ in every block.
random_file() {
	head -c "$2M" /dev/urandom >"$1"
}

# create ARGUMENT...: pmraid create, with what it says kept in create.log.
create() {
	pmraid create "$@" >create.log 2>&1 || fail "pmraid create $*: $(<create.log)"
}

# members FIELDS VOLUME...: those fields of each member, on one line.
members() {
	{ pmraid detail --json "${@:2}" 2>/dev/null || (($? == 1)); } | jq -r "[.members[] | $1] | join(\" \")"
}

# listed NAMESPACE FIELDS: from the output of `pmraid namespaces --json` in found.json.
listed() {
	jq -r ".[] | select(.namespace == \"$1\") | [$2] | join(\" \")" found.json
}

# run_tests PROGRAM...: cmocka programs, cut down for emulation unless the run is a long one.
run_tests() {
	local program start failures=0

	[[ ${PMRAID_TEST_LONG:-} == 1 ]] || export PMRAID_TEST_QUICK=1
	for program; do
		start=$SECONDS
		# Passing needs a test that ran: a program may skip those that its members do not suit.
		if env -u PMRAID_TEST_LONG "$program" >test.log 2>&1 && grep -q '^\[ *OK \]' test.log; then
			echo "ok: ${program##*/}: $(grep -c '^\[ *OK \]' test.log) tests ($((SECONDS - start)) s)"
		else
			grep -v '^\[ *\(RUN\|OK\) *\]' test.log || true
			echo "failed: ${program##*/}"
			failures=$((failures + 1))
		fi
	done
	((failures == 0))
}

# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 55
# The tools take namespaces by the names that people know them by, and say where each member lives.

# reads_back VOLUME...
reads_back() {
	pmraid read --offset 12345 --length $((3 << 20)) "$@" | cmp - data
	echo "ok: reads back from $*"
}

random_file data 3

# RAID 5 on devdax, two members on each node.
namespaces=("${NVDIMMS[@]:1:4}")
use_devdax "${namespaces[@]}"
create --level 5 --name guest --force "${namespaces[@]}"
expect "devdax paths" "$(members .path "${namespaces[@]}")" "${DEVICES[*]}"
expect "devdax persistence and nodes" "$(members '.persistence, .node' "${DEVICES[@]}")" \
	"dax 0 dax 0 dax 1 dax 1"
pmraid write --offset 12345 "${namespaces[@]}" <data
reads_back name=guest
reads_back --degraded "${DEVICES[3]}" "${namespaces[0]}" "${DEVICES[2]#/dev/}"
refused "${DEVICES[0]}" pmraid create --level 0 "${namespaces[0]}"
pmraid wipe "${namespaces[@]}" >/dev/null
refused "${DEVICES[0]}" pmraid examine "${namespaces[0]}"

# A mirror on fsdax. Without a DAX mount, the error says how to make one.
set_mode fsdax "${MEMMAPS[@]}"
blocks=("$(device_of "${MEMMAPS[0]}")" "$(device_of "${MEMMAPS[1]}")")
refused "mount -o dax" pmraid create --level 1 --size 32M "${blocks[@]}"
use_fsdax "${MEMMAPS[0]}"
use_fsdax "${MEMMAPS[1]}"
create --level 1 --size 32M --name mirror "${blocks[@]}"
grep -q memmap create.log || fail "no warning that memmap= regions are DRAM: $(<create.log)"
expect "fsdax mounts, persistence and nodes" \
	"$(members '(.path | split("/")[3]), .persistence, .node' "${MEMMAPS[@]}")" \
	"${MEMMAPS[0]} dax 0 ${MEMMAPS[1]} dax 1"
pmraid write --offset 12345 "${blocks[@]}" <data
reads_back name=mirror
reads_back --degraded "${MEMMAPS[1]}"

# A file on the same device without -o dax goes through the page cache.
umount "/run/mnt/${MEMMAPS[1]}"
mount "${blocks[1]}" "/run/mnt/${MEMMAPS[1]}"
create --level 1 --size 32M "/run/mnt/${MEMMAPS[1]}/cached" "${namespaces[0]}" on-tmpfs
expect "mixed persistence" \
	"$(members .persistence "/run/mnt/${MEMMAPS[1]}/cached" "${namespaces[0]}" on-tmpfs)" \
	"page dax volatile"

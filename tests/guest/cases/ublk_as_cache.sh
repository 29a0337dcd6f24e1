# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Machine: recent
# Seconds: 10
# dm-cache keeps a slow disk's blocks on pmraid-ublk, where they outlast a member and a restart.

# shellcheck source=tests/guest/ublk.sh
. /run/source/tests/guest/ublk.sh
load ublk_drv dm-cache dm-cache-smq dm-delay
use_devdax "${NVDIMMS[@]:0:2}"
set_mode fsdax "${MEMMAPS[1]}"
disk=$(device_of "${MEMMAPS[1]}")
sectors=$((64 << 11))

# make_device NAME TABLE
make_device() {
	dmsetup create --noudevsync "$1" --table "$2"
	dmsetup mknodes "$1"
}

# assemble POLICY. The first 4 MiB of the device are dm-cache's metadata, and the next 16 its cache.
assemble() {
	make_device metadata "0 8192 linear $device 0"
	make_device blocks "0 32768 linear $device 8192"
	make_device cached "0 $sectors cache /dev/mapper/metadata /dev/mapper/blocks /dev/mapper/slow \
		128 1 writeback $1 0"
}

take_apart() {
	dmsetup remove --noudevsync cached blocks metadata
}

# cache_status FIELD
cache_status() {
	dmsetup status cached | cut -d ' ' -f "$1"
}
READ_HITS=8 WRITE_HITS=10 DIRTY=14

# store FILE: whole blocks that are written are promoted, sooner or later.
store() {
	dd if="$1" of=/dev/mapper/cached bs=64K oflag=direct conv=fsync status=none
}

writes_hit() {
	store old
	(($(cache_status $WRITE_HITS) > 0))
}

is_clean() {
	(($(cache_status $DIRTY) == 0))
}

random_file old 1
random_file data 1
make_device slow "0 $sectors delay $disk 0 20"
create --force --level 1 "${DEVICES[@]}"
serve "${DEVICES[@]}"
assemble smq
eventually writes_hit
pmraid fail --slot 0 "${DEVICES[@]}" >/dev/null 2>&1
logged "slot 0 has failed"
store data
take_apart
stop TERM

serve "${DEVICES[@]}"
assemble cleaner
device=/dev/mapper/cached holds data
(($(cache_status $READ_HITS) > 0)) || fail "no read came from the cache: $(dmsetup status cached)"
echo "ok: the cache serves reads after a restart: $(dmsetup status cached)"
eventually is_clean
take_apart
dmsetup remove --noudevsync slow
stop TERM
device=$disk holds data
echo "ok: the slow disk has it all"

# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 35
# Filling or reading a 16 MiB map takes 4,096 faults with small pages, and 8 or 9 with huge ones.

length=$((16 << 20))
# Neither end is aligned, and on level linear the range crosses from one member to the next.
offset=$(((30 << 20) + 4321))
head -c $length /dev/zero | tr '\0' m >filled

# count_faults LEVEL MEMBER...: sets `faults`, and checks that the stores reached the volume.
count_faults() {
	create --level "$1" --size 40M --force "${@:2}"
	faults=$("$BUILD/tests/guest/map_faults" store $offset $length "${@:2}")
	pmraid read --offset $offset --length $length "${@:2}" | cmp - filled
}

# count_load_faults MEMBER...: sets `faults`, for level 5.
count_load_faults() {
	create --level 5 --chunk 2M --size 40M --force "$@"
	pmraid write --offset $offset "$@" <filled
	faults=$("$BUILD/tests/guest/map_faults" load $offset $length "$@")
}

expect_huge_pages() {
	((faults < 64)) || fail "$1 took $faults faults"
	echo "ok: $1 took $faults faults"
}

use_devdax "${NVDIMMS[@]:0:3}"
# With only a stride, ext4 now and then leaves a file unaligned.
use_fsdax "${MEMMAPS[0]}" -O bigalloc -C 2M
for level in 0 linear; do
	count_faults $level "${DEVICES[@]:0:2}"
	expect_huge_pages "level $level on devdax"
	count_faults $level "/run/mnt/${MEMMAPS[0]}/$level".{a,b}
	expect_huge_pages "level $level on fsdax"
done

# A mirror of these members ends before that range does.
offset=$(((10 << 20) + 4321))
files=("/run/mnt/${MEMMAPS[0]}"/{a,b,c,d})
count_faults 1 "${DEVICES[@]:0:2}"
expect_huge_pages "level 1 on devdax"
count_faults 10 "${files[@]}"
expect_huge_pages "level 10 on fsdax"
count_load_faults "${DEVICES[@]:0:3}"
expect_huge_pages "level 5 on devdax"
count_load_faults "${files[@]:0:3}"
expect_huge_pages "level 5 on fsdax"

# The count can tell: this tmpfs has only small pages.
count_faults 0 small.{a,b}
((faults >= length / 4096)) || fail "small pages took only $faults faults"
echo "ok: small pages took $faults faults"

# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 20
# Filling a 16 MiB map takes 4,096 faults with small pages, and 8 or 9 with huge ones.

length=$((16 << 20))
# Neither end is aligned, and on level linear the range crosses from one member to the next.
offset=$(((30 << 20) + 4321))
head -c $length /dev/zero | tr '\0' m >filled

# count_faults LEVEL MEMBER...: sets `faults`, and checks that the stores reached the volume.
count_faults() {
	create --level "$1" --size 40M --force "${@:2}"
	faults=$("$BUILD/tests/guest/map_faults" $offset $length "${@:2}")
	pmraid read --offset $offset --length $length "${@:2}" | cmp - filled
}

expect_huge_pages() {
	((faults < 64)) || fail "$1 took $faults faults"
	echo "ok: $1 took $faults faults"
}

use_devdax "${NVDIMMS[@]:0:2}"
use_fsdax "${MEMMAPS[0]}"
for level in 0 linear; do
	count_faults $level "${DEVICES[@]}"
	expect_huge_pages "level $level on devdax"
	count_faults $level "/run/mnt/${MEMMAPS[0]}/$level".{a,b}
	expect_huge_pages "level $level on fsdax"
done

# The count can tell: this tmpfs has only small pages.
count_faults 0 small.{a,b}
((faults >= length / 4096)) || fail "small pages took only $faults faults"
echo "ok: small pages took $faults faults"

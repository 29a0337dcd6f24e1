# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 200
# Runs: long
# Members that share their blocks with a reflink copy, on an XFS that is full; with DAX and without.

load xfs
set_mode fsdax "${MEMMAPS[0]}"
disk=$(device_of "${MEMMAPS[0]}")
export PMRAID_TEST_XFS=/run/mnt/xfs
trap unmount_all EXIT

for dax in never always; do
	mkfs.xfs -qfK -m reflink=1 "$disk"
	mkdir -p "$PMRAID_TEST_XFS"
	mount -t xfs -o "dax=$dax" "$disk" "$PMRAID_TEST_XFS"
	echo "with dax=$dax:"
	run_tests "$BUILD/tests/io/test_space"
	unmount_all
done

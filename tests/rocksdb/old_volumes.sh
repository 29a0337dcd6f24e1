#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: old_volumes.sh PMRAID_ROCKSDB PMRAID
# A volume of each released layout, left by a killed writer, still has every byte and can be changed,
# also once it has grown. Such a volume is never made again.
#
# layout-1 has a database with a checkpoint, a name of four records, a file of many extents, records
# of deleted files, and space that was taken ahead. Beside its member are the listing and the sums of
# the files, which were taken when it was made.
set -euo pipefail

tool=$(realpath "$1") pmraid=$(realpath "$2")
kept=$(dirname "$(realpath "$0")")/volumes
top=$(mktemp -d "${PMRAID_TEST_DIR:-/dev/shm}/test-rocksdb.XXXXXX")
trap 'rm -rf "$top"' EXIT

check_bytes() {
	"$tool" get pmraid://vol / copy
	(cd copy && sha256sum --quiet --check ../sums)
	rm -r copy
}

for archive in "$kept"/*.tar.xz; do
	cd "$(mktemp -d -p "$top")"
	tar -xf "$archive"
	"$pmraid" recover vol &>/dev/null
	"$tool" ls pmraid://vol | diff listing -
	check_bytes
	"$pmraid" grow --size 40M vol &>/dev/null
	head -c 28M /dev/zero >filler
	"$tool" put pmraid://vol filler /filler
	check_bytes
	echo "ok: $archive"
done

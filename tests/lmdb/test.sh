#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: test.sh PRELOAD PMRAID
# The stock mdb_load and mdb_dump read through a map of a level 5 volume, while members are lost.
set -euo pipefail

preload=$(realpath "$1") pmraid=$(realpath "$2")
top=$(mktemp -d "${PMRAID_TEST_DIR:-/dev/shm}/test-lmdb.XXXXXX")
trap 'rm -rf "$top"' EXIT
cd "$top"
mkdir vol db plain

RECORDS=15000
PIPE_BYTES=$((2 << 20)) # More than a pipe and a program's buffer hold, with pages of any size.

fail() {
	echo "FAIL: $*" >&2
	exit 1
}

on_volume() {
	LD_PRELOAD=$preload LMDB_VOLUME=$top/vol "$@" "$top/db"
}

# Like on_volume, in the subshell of a pipeline, which leaves its process id in the file `pid`.
become() {
	echo $BASHPID >pid
	LD_PRELOAD=$preload LMDB_VOLUME=$top/vol exec "$@" "$top/db"
}

# records VERSION: input for mdb_load. The keys are out of order, and some values take several pages.
records() {
	printf '%s\n' VERSION=3 format=print type=btree mapsize=$((64 << 20)) HEADER=END
	awk -v count=$RECORDS -v version="$1" 'BEGIN {
		for (i = 0; i < count; i++) {
			key = i * 7919 % (count + 1000 * version)
			value = ""
			for (words = key % 97 ? 8 + (key + version) % 50 : 1000; words; words--)
				value = value key "." version "." words ","
			printf " key%d\n %s\n", key, value
		}
	}'
	echo DATA=END
}

# next_version VERSION: makes `input`, and in `expected` what LMDB gives with it in an ordinary file.
next_version() {
	records "$1" >input
	mdb_load plain <input
	mdb_dump -p plain >expected
	(($(grep -c '^ key' expected) >= RECORDS && $(wc -c <expected) > 3 * PIPE_BYTES)) ||
		fail "too few records to compare"
}

# check WHAT: compares every record.
check() {
	on_volume mdb_dump -p | cmp - expected || fail "$1"
	[[ ! -s db/data.mdb ]] || fail "LMDB wrote to its file, and not to the volume"
	echo "ok: $1"
}

# Copies its input, and cuts MEMBER to nothing on the way. The pipes keep the program at the other
# end from finishing. By the second pause it has loaded from the lost member's chunks, which its map
# then shows from DRAM.
cut_meanwhile() {
	pass_on
	! shows_stand_ins || fail "the map has stand-ins while the volume is whole"
	truncate -s 0 "vol/$1"
	pass_on
	shows_stand_ins || fail "the map has no stand-ins after the loss"
	cat
}

pass_on() {
	dd bs=$PIPE_BYTES count=1 iflag=fullblock status=none
}

# Stand-ins are the first 64 MiB of this memory file. The library's own mapping of them is writable.
shows_stand_ins() {
	grep -q ' r--s 0[0-3]...... .*pmraid-stand-ins' "/proc/$(<pid)/maps"
}

# replace SLOT MEMBER
replace() {
	rm "vol/$2"
	"$pmraid" replace --degraded --slot "$1" --with "vol/$2" vol >log 2>&1 || fail "$(<log)"
}

"$pmraid" create --level 5 --size 32M vol/{a,b,c,d} >log 2>&1 || fail "$(<log)"
next_version 0
on_volume mdb_load <input
check "a whole volume"

become mdb_dump -p | cut_meanwhile b | cmp - expected || fail "a member lost under a reader's map"
echo "ok: a member lost under a reader's map"
check "opened without that member"
replace 1 b

# LMDB now reuses pages, so it loads from stand-ins what it has written since they were computed.
next_version 1
cut_meanwhile a <input | become mdb_load
check "a member lost under a writer's map"

next_version 2
on_volume mdb_load <input
check "written without that member"

replace 0 a
rm vol/c
check "rebuilt, and opened without another member"

#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# release_opens.sh CACHE TOOL LAST_SCRUB: the release's own tool, which release_refuses.sh has built
# in CACHE, reads and writes volumes that today's TOOL has grown, attached to, detached from,
# renamed, scrubbed or made with an empty slot. While the release holds a volume, TOOL's new
# commands are refused.
set -euo pipefail

releases=("$1"/*/build/tools/cli/pmraid) tool=$2 last_scrub=$3
work=$(mktemp -d "${PMRAID_TEST_DIR:-/dev/shm}/pmraid-release.XXXXXX")
trap 'exec 3>&-; wait; rm -rf "$work"' EXIT
vol=$work/vol model=$work/model log=$work/log

fail() {
	echo "FAIL: $name: $*"
	cat "$log"
	exit 1
}

# The release's tool must load the release's library, whatever the caller's path has.
release() {
	env -u LD_LIBRARY_PATH "${releases[0]}" "$@" 2>"$log"
}

today() {
	"$tool" "$@" 2>"$log"
}

must() {
	"$@" >"$work/out" || fail "'$*' gave status $?"
}

# field NAME: the first such number in today's description.
field() {
	{ today detail --json "$vol" || true; } | sed -n "s/.*\"$1\": *\([0-9]*\).*/\1/p" | sed -n 1p
}

# write_end WHO: new bytes at the volume's end, and in the model.
write_end() {
	local size

	size=$(field size_bytes)
	seq "$((++writes))" 99999 >"$work/bytes"
	truncate -s 300K "$work/bytes"
	must "$1" write --offset "$((size - 300 * 1024))" "$vol" <"$work/bytes"
	truncate -s "$((size - 300 * 1024))" "$model"
	cat "$work/bytes" >>"$model"
}

# reads WHO ARGUMENT...
reads() {
	"$1" read "${@:2}" | cmp - "$model" >"$work/out" || fail "$1 reads other bytes: $(<"$work/out")"
}

# start NAME WHO ARGUMENT...: creates a volume with bytes at both ends.
start() {
	name=$1 writes=0
	rm -rf "$vol"
	mkdir "$vol"
	must "$2" create --size 32M "${@:3}"
	seq 99999 >"$model"
	must "$2" write "$vol" <"$model"
	write_end "$2"
}

# Each reads the whole volume after the other has written to it.
take_turns() {
	truncate -s "$(field size_bytes)" "$model"
	reads release "$vol"
	write_end release
	reads today "$vol"
	echo "ok: $name"
}

start 'a longer zone' release --level 5 "$vol"/{a,b,c}
must today grow --size 36M "$vol"
must release scrub "$vol"
take_turns
reads release --degraded "$vol"/{a,c}

start 'a further zone' release --level 1 "$vol"/{a,b}
must today grow --add "$vol/c" --add "$vol/d" "$vol"
take_turns
reads release --degraded "$vol"/{b,c}

name='an attached copy, which renumbers a zone'
must today attach --with "$vol/e" "$vol"
take_turns
reads release --degraded "$vol"/{e,d}

name='a detached copy, which is still beside the others'
must today detach --slot 0 "$vol"
take_turns
if release read --degraded "$vol"/{a,c,d} >"$work/out"; then
	fail "the release reads it"
fi

start 'a new name and UUID' release --level 1 --name before "$vol"/{a,b}
must today rename --name after --new-uuid "$vol"
must release detail "$vol"
grep -qw after "$work/out" || fail "the release does not show the name"
take_turns

name='findings, which the release forgets when it writes'
must today scrub "$vol"
scrubbed=$("$last_scrub" "$vol")
((scrubbed)) || fail "the scrub was not recorded"
reads release "$vol"
[[ $("$last_scrub" "$vol") == "$scrubbed" ]] || fail "a read has changed them"
take_turns
[[ $("$last_scrub" "$vol") == 0 ]] || fail "they have outlasted a writer that does not keep them"
must today scrub "$vol"

start 'an empty slot' today --level 5 "$vol/a" missing "$vol/c"
take_turns
must release replace --slot 1 --with "$vol/b" "$vol"
reads today --degraded "$vol"/{b,c}

# refused ARGUMENT...
refused() {
	if today "$@" "$vol" >"$work/out"; then
		fail "'$*' was taken"
	fi
	grep -q 'libpmraid.*upgrade' "$log" || fail "'$*' gave no remedy"
}

start 'an application of the release' release --level 1 "$vol"/{a,b,c}
mkfifo "$work/input"
env -u LD_LIBRARY_PATH "${releases[0]}" write "$vol" <"$work/input" >"$work/holder" 2>&1 &
exec 3>"$work/input"
# This is more than a pipe holds, so it returns only once the volume is open.
head -c 500K "$model" >&3
refused grow --size 40M
refused grow --add "$vol/d" --add "$vol/e"
refused attach --with "$vol/d"
refused detach --slot 2
refused rename --name after
exec 3>&-
wait $! || fail "it did not end well: $(<"$work/holder")"
[[ $(stat -c %s "$vol"/* | xargs) == '33554432 33554432 33554432' ]] || fail "a file has changed"
take_turns

#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# release_refuses.sh SOURCE_ROOT CACHE TOOL: the release's own tool, built in CACHE from git's
# history, refuses each volume that has page strips, checksums or a map record, and changes none of
# its bytes. It opens a mirror again once today's TOOL has resynced it.
set -euo pipefail

RELEASE=cf947c03f19b1ea2673988d88c02f5a9c9a224cc
root=$1 cache=$2/$RELEASE today=$3
pmraid=$cache/build/tools/cli/pmraid
work=$(mktemp -d "${PMRAID_TEST_DIR:-/dev/shm}/pmraid-release.XXXXXX")
trap 'rm -rf "$work"' EXIT
vol=$work/vol

fail() {
	echo "FAIL: $*"
	cat "$work/log"
	exit 1
}

build_release() {
	rm -rf "$cache"
	mkdir -p "$cache"
	git -C "$root" archive "$RELEASE" | tar -xC "$cache" &&
		meson setup "$cache/build" "$cache" --buildtype=plain -Dauto_features=disabled \
			-Dtools=enabled &&
		ninja -C "$cache/build" tools/cli/pmraid
}

unpack() {
	rm -rf "$vol"
	mkdir "$vol"
	tar --no-same-owner -xJf "$1" -C "$vol"
}

# The release's tool must load the release's library, whatever the caller's path has.
run() {
	env -u LD_LIBRARY_PATH "$pmraid" "$@" >"$work/log" 2>&1 <<<"new bytes"
}

# refuses WORDS ARGUMENT...
refuses() {
	local status=0

	run "${@:2}" || status=$?
	((status > 0 && status < 126)) || fail "$name: '${*:2}' gave status $status"
	grep -q "$1" "$work/log" || fail "$name: '${*:2}' did not say '$1'"
}

if ! git -C "$root" cat-file -e "$RELEASE" 2>/dev/null; then
	echo "skipped: this needs a git clone that has the release, $RELEASE"
	exit 77
fi
if [[ ! -x $pmraid && ${CI:-} != true && ${PMRAID_TEST_LONG:-} != 1 ]]; then
	echo "skipped: the release is built only with CI=true or PMRAID_TEST_LONG=1"
	exit 77
fi
[[ -x $pmraid ]] || build_release >"$work/log" 2>&1 || fail "the release did not build"

unpack "$root/tests/compat/volumes/v1-level-5.tar.xz"
run write "$vol" || fail "the release refuses md's layout too"

for archive in "$root"/tests/compat/volumes/v1-{strips,checksums,maps}-*.tar.xz; do
	name=${archive##*/}
	unpack "$archive"
	before=$(cksum "$vol"/*)
	members=("$vol"/*)
	refuses 'newer format' examine "${members[0]}"
	refuses 'newer format' detail "$vol"
	refuses 'newer format' read --length 4096 "$vol"
	refuses 'newer format' write "$vol"
	refuses 'newer format' write --degraded "${members[@]:1}"
	refuses 'newer format' scrub --repair "$vol"
	refuses 'holds data' create --level 1 "${members[@]}"
	[[ $(cksum "$vol"/*) == "$before" ]] || fail "$name: the members have changed"
	echo "ok: $name"
done

for archive in "$root"/tests/compat/volumes/v1-maps-*.tar.xz; do
	name=${archive##*/}
	unpack "$archive"
	members=("$vol"/*)
	"$today" recover "$vol" >"$work/log" 2>&1 || fail "$name: it was not resynced"
	"$today" read --length 10M "$vol" >"$work/expected"
	# Each copy alone has the same bytes.
	for slot in 0 1; do
		env -u LD_LIBRARY_PATH "$pmraid" read --degraded --length 10M "${members[@]:0:slot}" \
			"${members[@]:slot+1}" >"$work/got" 2>"$work/log" ||
			fail "$name: the release refuses it after the resync"
		cmp "$work/got" "$work/expected" >"$work/log" 2>&1 ||
			fail "$name: the release reads other bytes without slot $slot"
	done
	run scrub "$vol" || fail "$name: the release's scrub finds fault with it"
	run write "$vol" || fail "$name: the release cannot write to it"
	echo "ok: $name, resynced"
done

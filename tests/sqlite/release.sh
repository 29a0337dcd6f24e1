#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: release.sh SQLITE3 MODULE PMRAID LIBRARY SOURCE_ROOT CC...
# The release's VFS, built from git's history, and this one take turns on a volume that grows.
set -euo pipefail

RELEASE=cf947c03f19b1ea2673988d88c02f5a9c9a224cc
sqlite3=$1 new=$(realpath "$2") pmraid=$(realpath "$3") library=$(realpath "$4") root=$5
if ! git -C "$root" cat-file -e "$RELEASE" 2>/dev/null; then
	echo "skipped: this needs a git clone that has the release, $RELEASE"
	exit 77
fi
top=$(mktemp -d "${PMRAID_TEST_DIR:-/dev/shm}/test-sqlite.XXXXXX")
# Beside the module, as the scratch directory may not allow code to be loaded from it.
source=$(mktemp -d "$(dirname "$new")/release.XXXXXX")
trap 'rm -rf "$top" "$source"' EXIT
vol=$top/vol old=$source/old.so

git -C "$root" archive "$RELEASE" include plugins/sqlite tools/cli | tar -xC "$source"
"${@:6}" -shared -fPIC -pthread -D_GNU_SOURCE -I"$source/include" -I"$source/tools" -o "$old" \
	"$source"/plugins/sqlite/*.c "$library" -Wl,-rpath,"$(dirname "$library")"

# with MODULE COMMAND...
with() {
	"$sqlite3" -bail -init /dev/null :memory: '.log stderr' ".load '${1%.so}'" \
		".open 'file:$vol?vfs=pmraid'" "${@:2}"
}

update() {
	echo "UPDATE t SET v = printf('%.1000c', '$1')"
}

# killed MODULE LETTER COMMAND...: commits the letter, and leaves a hot journal or a WAL.
killed() {
	local status=0

	with "$1" 'PRAGMA cache_size = 10' 'PRAGMA wal_autocheckpoint = 0' "${@:3}" \
		"$(update "$2")" BEGIN "$(update -)" ".shell kill -KILL \$PPID" >/dev/null || status=$?
	((status == 137))
}

# finds MODULE LETTER
finds() {
	local found

	found=$(with "$1" 'PRAGMA integrity_check' "SELECT sum(v = printf('%.1000c', '$2')) FROM t")
	if [[ $found != $'ok\n2000' ]]; then
		echo "FAIL: in $mode mode, $1 gave '$found' for '$2'"
		exit 1
	fi
}

the_release_refuses() {
	if [[ $(with "$old" 2>&1 </dev/null) != *'upgrade libpmraid'* ]]; then
		echo "FAIL: in $mode mode, the release opened what it could misread"
		exit 1
	fi
}

grow() {
	"$pmraid" grow --size "$1" "$vol" >/dev/null
}

for mode in DELETE WAL; do
	mkdir "$vol"
	"$pmraid" create --level 1 --size 32M "$vol"/{a,b} &>/dev/null
	with "$new" "PRAGMA journal_mode = $mode" \
		'CREATE TABLE t AS SELECT 0 AS v FROM generate_series(1, 2000)' "$(update a)" >/dev/null
	finds "$old" a
	killed "$old" b
	grow 40M
	finds "$new" b
	# The first journal or WAL is still whole, at the first top.
	killed "$old" c
	grow 42M
	grow 50M
	finds "$new" c
	# The release goes on using the top that it found at its open.
	killed "$old" d 'SELECT count(*) FROM t' ".shell '$pmraid' grow --size 60M '$vol'"
	finds "$new" d
	killed "$new" e
	the_release_refuses
	grow 70M
	the_release_refuses
	finds "$new" e
	finds "$old" e
	(($(stat -c %s "$vol/a") == 70 << 20))
	rm -r "$vol"
	echo "ok: $mode"
done

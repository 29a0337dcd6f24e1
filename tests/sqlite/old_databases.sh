#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: old_databases.sh SQLITE3 MODULE PMRAID [add]
# Databases that earlier releases left on a volume, each with its writer killed, still recover,
# also if the volume has grown since.
# With `add`, it makes those that are missing. One of a released layout is never made again.
set -euo pipefail

sqlite3=$1 module=$(realpath "$2") pmraid=$(realpath "$3") add=${4:-}
kept=$(dirname "$(realpath "$0")")/databases
top=$(mktemp -d "${PMRAID_TEST_DIR:-/dev/shm}/test-sqlite.XXXXXX")
trap 'rm -rf "$top"' EXIT
vol=$top/vol

on_volume() {
	"$sqlite3" -bail -init /dev/null :memory: '.log stderr' ".load '${module%.so}'" \
		".open 'file:$vol?vfs=pmraid'" "$@"
}

# make_database NAME SQL...
make_database() {
	"$pmraid" create --size 32M "${volume[@]}" &>/dev/null
	on_volume "CREATE TABLE t AS SELECT printf('%.1000c', 'o') AS v FROM generate_series(1, 2000)" \
		"${@:2}" ".shell kill -KILL \$PPID" >/dev/null || true
	find "$vol" -type f -exec fallocate --dig-holes {} \;
	tar -C "$vol" --sparse --owner=0 --group=0 --numeric-owner -cJf "$kept/$1.tar.xz" .
	rm "$vol"/*
}

# check_grown GROWS NAME OFFSET_OF_LENGTH NEW_ROWS SQL...
check_grown() {
	local found grows=$1 i

	shift
	mkdir "$vol"
	[[ $add != add || -e $kept/$1.tar.xz ]] || make_database "$1" "${@:4}"
	tar -C "$vol" -xf "$kept/$1.tar.xz"
	if "$pmraid" read --offset "$2" --length 8 "$vol" 2>/dev/null | cmp -s -n 8 - /dev/zero; then
		echo "FAIL: $1 has nothing to recover from"
		exit 1
	fi
	for ((i = 1; i <= grows; i++)); do
		"$pmraid" grow --size "$((32 + 10 * i))M" "$vol" >/dev/null
	done
	found=$(on_volume 'PRAGMA integrity_check' "SELECT count(*), sum(v LIKE 'n%') FROM t" \
		'DELETE FROM t' 'SELECT count(*) FROM t')
	if [[ $found != $'ok\n'"2000|$3"$'\n0' ]]; then
		echo "FAIL: $1 gave '$found'"
		exit 1
	fi
	rm -r "$vol"
	echo "ok: $1 after $grows grows"
}

check() {
	for grows in 0 1 2; do
		check_grown "$grows" "$@"
	done
}

update="UPDATE t SET v = printf('%.1000c', 'n')"
volume=(--level 0 "$vol/a")
check v1-hot-journal 32 0 'PRAGMA cache_size = 10' BEGIN "$update"
check v1-wal 40 500 'PRAGMA journal_mode = WAL' "$update WHERE rowid <= 500"
check v3-hot-journal 32 0 'PRAGMA cache_size = 10' BEGIN "$update"
check v3-wal 40 500 'PRAGMA journal_mode = WAL' "$update WHERE rowid <= 500"
volume=(--level 5 --page-size 16K "$vol"/{a,b,c})
check v2-hot-journal 32 0 'PRAGMA cache_size = 10' BEGIN "$update"

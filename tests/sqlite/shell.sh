#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: shell.sh SQLITE3 MODULE PMRAID with-remote|without-remote
# The stock shell keeps real files in a database on a volume.
set -euo pipefail

sqlite3=$1 module=$(realpath "$2") pmraid=$(realpath "$3") remote=$4
module=${module%.so}
top=$(mktemp -d "${PMRAID_TEST_DIR:-/dev/shm}/test-sqlite.XXXXXX")
trap 'rm -rf "$top"' EXIT
vol=$top/vol
megabytes=100
[[ ${PMRAID_TEST_QUICK:-} != 1 ]] || megabytes=10

# on_volume PARAMETERS COMMAND...
on_volume() {
	"$sqlite3" -bail -init /dev/null :memory: '.log stderr' ".load '$module'" \
		".open 'file:$vol?vfs=pmraid$1'" "${@:2}"
}

# gives EXPECTED COMMAND...
gives() {
	local got

	got=$("${@:2}")
	if [[ $got != "$1" ]]; then
		echo "FAIL: ${*:2} gave '$got', not '$1'"
		exit 1
	fi
}

# [checksums=1] make_volume LEVEL SIZE MEMBER...
make_volume() {
	local members=("${@:3}")

	rm -rf "$vol"
	mkdir "$vol"
	"$pmraid" create --level "$1" --size "$2" ${checksums:+--checksums} "${members[@]/#/$vol/}" \
		>/dev/null 2>"$top/errors" || { cat "$top/errors" && exit 1; }
}

# Readable files under /usr, until they come to so many megabytes.
list_files() {
	{ find /usr -type f -readable -size +0 -size -4096k ! -name '*.pyc' \
		-printf '%s\t%p\n' 2>/dev/null || true; } |
		awk -F '\t' -v most="$1" 'NF == 2 && !/"/ { print $2; if ((sum += $1) >= most * 1e6) exit }'
}

# load_files MEGABYTES
load_files() {
	list_files "$1" >"$top/list"
	on_volume '' 'CREATE TABLE names(name)' '.mode tabs' ".import '$top/list' names" \
		'CREATE TABLE files(name TEXT PRIMARY KEY, data BLOB)' \
		'INSERT INTO files SELECT name, readfile(name) FROM names'
}

# check_files MEGABYTES PARAMETERS
check_files() {
	gives $'ok\n1|'"$(wc -l <"$top/list")" on_volume "$2" 'PRAGMA integrity_check' \
		"SELECT sum(length(data)) >= $1 * 1e6, sum(data = readfile(name)) FROM files"
}

make_volume 5 80M a b c
load_files "$megabytes"
check_files "$megabytes" ''
rm "$vol/b"
check_files "$megabytes" '&degraded=1&mode=ro'
echo "ok: $megabytes MB of files, also with a member lost"

for level in 0 linear 1 4 5 6 10; do
	make_volume "$level" 32M a b c d
	load_files 2
	[[ $level == 0 || $level == linear ]] || rm "$vol/a"
	check_files 2 '&degraded=1'
	echo "ok: level $level"
done

on_volume '&degraded=1' ".backup '$top/copy.db'"
gives wal "$sqlite3" -init /dev/null "$top/copy.db" 'PRAGMA journal_mode = WAL'
make_volume 1 32M a b
on_volume '' ".restore '$top/copy.db'"
check_files 2 ''
echo "ok: .backup and .restore"

"$pmraid" read --offset 4096 "$vol" >"$top/read.db"
gives ok "$sqlite3" -init /dev/null "$top/read.db" 'PRAGMA integrity_check'
gives "$(wc -l <"$top/list")" "$sqlite3" -init /dev/null "$top/read.db" 'SELECT count(*) FROM files'
echo "ok: pmraid read copies the database out"

# corrupt MEMBER: alters a row's text in place, which SQLite's own checks cannot see.
corrupt() {
	printf %s "$1" | dd of="$vol/$1" bs=1 conv=notrunc status=none \
		seek="$(grep -abo precious "$vol/$1" | tail -n 1 | cut -d : -f 1)"
}

checksums=1 make_volume 1 32M a b
on_volume '' 'CREATE TABLE t(text)' "INSERT INTO t VALUES ('precious')"
corrupt a
for mode in ro rw; do
	gives precious on_volume "&mode=$mode" 'PRAGMA mmap_size = 1000000' 'SELECT * FROM t'
done
gives 1 grep -c '"checksum_errors": 1,' <("$pmraid" detail --json "$vol" 2>/dev/null)
corrupt a
corrupt b
for mode in ro rw; do
	if said=$(on_volume "&mode=$mode" 'SELECT * FROM t' 2>&1) || [[ $said != *'disk I/O error'* ]]; then
		echo "FAIL: a row with no good copy gave: $said"
		exit 1
	fi
done
echo "ok: with checksums, a corrupt row is right or an error"
make_volume 1 32M a b

# complains TEXT PARAMETERS
complains() {
	if [[ $(on_volume "$2" 2>&1 </dev/null) != *"$1"* ]]; then
		echo "FAIL: opening with $2 did not say '$1'"
		exit 1
	fi
}

# A second shell holds the volume until its input ends. The last one can only be served after that.
on_volume '' 'CREATE TABLE t(n)' 'INSERT INTO t VALUES (1)'
mkfifo "$top/orders" "$top/answers" "$top/log"
on_volume '' "UPDATE t SET n = 2" '.read /dev/stdin' <"$top/orders" >"$top/answers" &
holder=$!
exec 3>"$top/orders" 4<"$top/answers"
echo '.shell echo held' >&3
read -r _ <&4
if said=$(on_volume '' 'SELECT count(*) FROM sqlite_master' 2>&1) || [[ $said != *'database is locked'* ]]; then
	echo "FAIL: a busy volume gave: $said"
	exit 1
fi
(exec 3>&- && on_volume '' '.timeout 200000' 'SELECT n FROM t' >"$top/waited" 2>"$top/log") &
waiter=$!
exec 5<"$top/log"
read -r said <&5
gives 1 grep -c 'in use by another program' <<<"$said"
echo 'UPDATE t SET n = 3;' >&3
exec 3>&-
wait "$holder"
wait "$waiter"
exec 4<&- 5<&-
gives 3 cat "$top/waited"
echo "ok: a second process is busy, or waits"

complains "'degrade' is ignored; did you mean 'degraded'?" '&degrade=1'
complains 'timeout=soon is not a time' '&timeout=soon'
complains 'degraded=maybe is neither' '&degraded=maybe'
vol=$vol/a,$top/$(printf 'long%.0s' {1..50}) complains 'degraded=1' ''
[[ $remote == with-remote ]] || exit 0

cd "$top"
truncate -s 32M far
nbdkit -f --exit-with-parent -U socket -P pid file far 2>server.log &
server=$!
trap 'kill -KILL "$server"; rm -rf "$top"' EXIT
disown
until [[ -s pid ]]; do
	kill -0 "$server"
	sleep 0.02
done
"$pmraid" create --level 1 --size 32M near 'nbd+unix:///?socket=socket' &>/dev/null
vol='near,nbd+unix:///%3Fsocket=socket'
load_files 2
vol=far check_files 2 '&degraded=1&mode=ro'
kill -STOP "$server"
complains 'did not answer within 50 ms' '&timeout=0.05'
echo "ok: a remote member holds the database"

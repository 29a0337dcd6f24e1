#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: bench.sh PMRAID-BENCH
# Runs pmraid-bench --rocksdb in a tiny configuration and checks its output, never its speed.
set -euo pipefail

bench=$1
top=$(mktemp -d /dev/shm/test-bench.XXXXXX)
trap 'rm -rf "$top"' EXIT
dir="$top/café, \"dir\"?" out=$top/out
mkdir "$dir" "$top/bin"
tiny=(--rocksdb --dir "$dir" --working-set 1M)

fail() {
	echo "FAIL: $1"
	cat "$out"
	exit 1
}

has_line() {
	grep -Eq -- "$1" "$out" || fail "no line matches: $1"
}

json_holds() {
	jq -e "$1" "$out" >/dev/null || fail "not true: $1"
}

# refused STATUS MESSAGE COMMAND...
refused() {
	local status=0

	"${@:3}" >"$out" 2>&1 || status=$?
	[[ $status == "$1" ]] || fail "${*:3} exited with $status, not $1"
	has_line "$2"
}

# in_place_of_db_bench SCRIPT: the benchmark, with that to run.
in_place_of_db_bench() {
	printf '#!/bin/sh\n%s\n' "$1" >"$top/bin/db_bench"
	chmod +x "$top/bin/db_bench"
	PATH=$top/bin:$PATH "$bench" "${tiny[@]}" --level 1
}

"$bench" "${tiny[@]}" --rounds 2 --json >"$out"
json_holds '[.cases[] | [.level, .name, .target]] == [
	["1", "synced write", 1], ["1", "fillrandom", 0.9], ["1", "readrandom", 0.9],
	["5", "synced write", 0.7], ["5", "fillrandom", 0.9], ["5", "readrandom", 0.9]]'
json_holds 'all(.cases[] | (.pmraid, .peer).operations_per_second, .ratio;
	0 <= .min and .min <= .median and .median <= .max and .max > 0)'
json_holds 'all(.cases[]; if .met then .ratio.median >= .target else .ratio.median <= .target end)'
json_holds '.machine.emulated and (.rocksdb_version | test("^[0-9]+\\.[0-9]+"))'
"$bench" "${tiny[@]}" --rounds 1 --page-size 4K --checksums >"$out"
has_line '^Medium .*tmpfs.*DRAM'
has_line '^5 strips checksums +synced write( +[0-9]+){2} +[0-9]+\.[0-9]+ +[0-9]+%$'

refused 64 'cases of its own' "$bench" --rocksdb --sqlite
refused 64 'cases of its own' "$bench" --rocksdb --threads 2
refused 1 'need [0-9]+ MiB.*smaller --working-set' "$bench" --rocksdb --dir "$dir" --working-set 1000T
refused 1 'cannot run db_bench.*rocksdb-tools' env PATH="$top/bin" "$bench" "${tiny[@]}"
refused 1 'no figures on the volume.*: put error$' in_place_of_db_bench 'echo put error; exit 1'
refused 1 'same reads found' in_place_of_db_bench 'printf "%s\n" "RocksDB: version 1" \
	"fillrandom : 1 micros/op 1 ops/sec" "readrandom : 1 micros/op 1 ops/sec ($$ of 9 found)"'
# shellcheck disable=SC2016
in_place_of_db_bench 'kill -TERM $PPID; exec sleep 600' >"$out" 2>&1 || status=$?
[[ ${status:-0} == 143 ]] || fail "a signal should end the benchmark and db_bench"
[[ -z $(ls -A "$dir") ]] || fail "left behind: $(ls -A "$dir")"

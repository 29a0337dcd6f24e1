#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Usage: tools.sh MODULE PMRAID
# RocksDB's stock db_bench, ldb and sst_dump work on a volume, and make no file elsewhere.
set -euo pipefail

module=$(realpath "$1") pmraid=$(realpath "$2")
top=$(mktemp -d "${PMRAID_TEST_DIR:-/dev/shm}/test-rocksdb.XXXXXX")
trap 'rm -rf "$top"' EXIT
vol=$top/vol out=$top/out query=
# The volume has a directory of this name too. Whatever misses the volume lands in the real one.
shadow=$top/shadow
db=$shadow/db
mkdir "$vol" "$shadow"
cd "$shadow"
export TMPDIR=$shadow TEST_TMPDIR=$shadow

fail() {
	echo "FAIL: $1"
	tail -n 20 "$out"
	exit 1
}

# on_volume TOOL ARGUMENT...
on_volume() {
	LD_LIBRARY_PATH=${module%/*} LD_PRELOAD=${module##*/} \
		"$1" --fs_uri="pmraid://$vol$query" "${@:2}"
}

# says PATTERN COMMAND...
says() {
	"${@:2}" >"$out" 2>&1 || fail "${*:2} exited with $?"
	grep -Eaq -- "$1" "$out" || fail "${*:2} did not say '$1'"
}

# refused PATTERN COMMAND...: it fails without a crash, and says why.
refused() {
	local status=0

	"${@:2}" >"$out" 2>&1 || status=$?
	((status > 0 && status < 128)) || fail "${*:2} exited with $status"
	grep -Eaq -- "$1" "$out" || fail "${*:2} did not say '$1'"
}

# holds DATABASE: it has what the same run of db_bench left on the default file system.
holds() {
	on_volume ldb --db="$1" --hex scan >"$out" || fail "cannot scan $1"
	cmp "$out" "$top/expected" || fail "$1 differs from the one on the default file system"
}

fill=(--num=20000 --seed=1 --write_buffer_size=262144 --compression_ratio=1
	'--benchmarks=fillrandom,overwrite,deleterandom,fillsync,fillrandom,overwrite')
db_bench --db="$top/plain" "${fill[@]}" >"$out" 2>&1
ldb --db="$top/plain" --hex scan >"$top/expected"
(($(wc -l <"$top/expected") > 10000)) || fail "db_bench wrote too few keys"

"$pmraid" create --level 5 --size 48M "$vol"/{a,b,c} >"$out" 2>&1 || fail "no volume"
says '^overwrite ' on_volume db_bench --db="$db" "${fill[@]}"
holds "$db"
for benchmark in readrandom multireadrandom seekrandom; do
	says "^$benchmark .*\([1-9][0-9]* of [0-9]+ found" on_volume db_bench --db="$db" --num=20000 \
		--use_existing_db --reads=2000 --threads=2 --batch_size=16 --multiread_batched \
		--benchmarks="$benchmark"
done
says '^readwhilewriting ' on_volume db_bench --num=2000 --benchmarks=fillseq,readwhilewriting
echo "ok: db_bench"

says '^OK' on_volume ldb --db="$db" put name value
says '^value$' on_volume ldb --db="$db" get name
says '^OK' on_volume ldb --db="$db" delete name
says '^OK' on_volume ldb --db="$db" checkconsistency
says 'comparator' on_volume ldb --db="$db" manifest_dump
says '^OK' on_volume ldb --db="$db" checkpoint --checkpoint_dir="$shadow/checkpoint"
on_volume ldb --db="$db" compact
holds "$db"
holds "$shadow/checkpoint"
says 'OK' on_volume ldb --db="$db" backup --backup_dir="$shadow/backups" \
	--backup_fs_uri="pmraid://$vol"
says 'OK' on_volume ldb --db="$shadow/restored" restore --backup_dir="$shadow/backups" \
	--backup_fs_uri="pmraid://$vol"
says '^OK' on_volume ldb --db="$shadow/restored" repair
holds "$shadow/restored"
echo "ok: ldb"

says 'The file is ok' on_volume sst_dump --file="$db" --command=verify
says ' => ' on_volume sst_dump --file="$db" --command=scan --output_hex
[[ $(grep -c ' => ' "$out") == "$(wc -l <"$top/expected")" ]] || fail "sst_dump misses keys"
echo "ok: sst_dump"

rm "$vol/b"
refused 'degraded=1' on_volume db_bench --db="$db" --use_existing_db --benchmarks=readseq
refused 'degraded=1' on_volume ldb --db="$db" scan
refused 'degraded=1' on_volume sst_dump --file="$db" --command=verify
query='?degrade=1' refused 'degrade' on_volume ldb --db="$db" scan
query='?degraded=1' holds "$db"
echo "ok: a lost member"

[[ -z $(ls -A "$shadow") ]] || fail "the kernel's file system got: $(ls -A "$shadow")"
[[ $(ls -A "$vol") == $'a\nc' ]] || fail "beside the members are: $(ls -A "$vol")"

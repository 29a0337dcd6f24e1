#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# run.sh TARGET FUZZER SEED_MAKER: a seeded run, in which enough inputs must get past the checksums.
set -euo pipefail

target=$1 fuzzer=$(realpath "$2") seed_maker=$(realpath "$3")
seed=${PMRAID_TEST_SEED:-1}

# Of each 1,000 runs, at least this many must reach the stage.
case $target in
superblock) runs=100000 least=(decoded:20 named:3 mapped:3) ;;
record) runs=100000 least=(cell:3 lane:50) ;;
open) runs=1500 least=(opened:200 recovered:50 replayed:50 mapped:30) ;;
rdma-target) runs=5000 least=(welcomed:300 stored:50 read:50 taken:10 dismissed:100) ;;
rdma-initiator) runs=10000 least=(opened:300 read:50 fenced:50 killed:100) ;;
rdma-parsers) runs=100000 least=(uri:3 reservation:10 request:3 greeting:10) ;;
*) echo "there is no fuzzer called '$target'" >&2 && exit 64 ;;
esac
[[ ${PMRAID_TEST_LONG:-} == 1 ]] && runs=$((runs * 50))

PMRAID_FUZZ_DIR=$(mktemp -d /dev/shm/pmraid-fuzz.XXXXXX)
export PMRAID_FUZZ_DIR
trap 'rm -rf "$PMRAID_FUZZ_DIR"' EXIT
corpus=$PMRAID_FUZZ_DIR/corpus log=$PMRAID_FUZZ_DIR/log
mkdir "$corpus"
(cd "$corpus" && "$seed_maker" "$target")

echo "seed $seed, $runs runs"
if ! "$fuzzer" -seed="$seed" -runs="$runs" -max_len=16384 -timeout=10 -malloc_limit_mb=16 \
	-reload=0 -artifact_prefix="$fuzzer-" "$corpus" >"$log" 2>&1; then
	tail -n 80 "$log"
	echo "To replay: PMRAID_FUZZ_DIR=\$(mktemp -d -p /dev/shm) $fuzzer THE_FILE_NAMED_ABOVE"
	exit 1
fi
grep -E '^(#[0-9]+.DONE|Done|reached) ' "$log"

for rule in "${least[@]}"; do
	stage=${rule%:*} per_mille=${rule#*:}
	count=$(awk -v stage="$stage" '$1 == "reached" && $2 == stage {print $3}' "$log")
	if ((${count:-0} * 1000 < runs * per_mille)); then
		echo "only ${count:-0} of $runs inputs reached '$stage'; $per_mille in 1,000 must"
		exit 1
	fi
done

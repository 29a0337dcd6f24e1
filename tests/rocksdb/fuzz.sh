#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# fuzz.sh FUZZER: a seeded run, in which enough inputs must be opened, refused and salvaged.
set -euo pipefail

fuzzer=$(realpath "$1") seed=${PMRAID_TEST_SEED:-1} runs=4000
[[ ${PMRAID_TEST_LONG:-} == 1 ]] && runs=$((runs * 50))

PMRAID_FUZZ_DIR=$(mktemp -d /dev/shm/pmraid-fuzz.XXXXXX)
export PMRAID_FUZZ_DIR
trap 'rm -rf "$PMRAID_FUZZ_DIR"' EXIT
log=$PMRAID_FUZZ_DIR/log

echo "seed $seed, $runs runs"
if ! "$fuzzer" -seed="$seed" -runs="$runs" -max_len=16384 -len_control=0 -timeout=30 \
	-malloc_limit_mb=16 -artifact_prefix="$fuzzer-" >"$log" 2>&1; then
	tail -n 80 "$log"
	echo "To replay: PMRAID_FUZZ_DIR=\$(mktemp -d -p /dev/shm) $fuzzer THE_FILE_NAMED_ABOVE"
	exit 1
fi
grep -E '^(#[0-9]+.DONE|Done|reached) ' "$log"

for stage in opened refused salvaged; do
	count=$(awk -v stage="$stage" '$1 == "reached" && $2 == stage {print $3}' "$log")
	if ((${count:-0} * 50 < runs)); then
		echo "only ${count:-0} of $runs inputs were $stage; one in 50 must be"
		exit 1
	fi
done

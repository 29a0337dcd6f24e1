#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# machine_code.sh LIBRARY SRC: the optimised x86-64 library holds the instructions that make stores
# durable. The simulator replaces those instructions, so it cannot tell.
set -euo pipefail

library=$1 src=$2
rules=$(dirname "$0")/machine_code.awk
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if [[ $(readelf -SW "$library") != *.debug_line* ]]; then
	echo "$library has no line numbers; configure with -Dc_args=-g1, which changes no code"
	[[ ${CI:-} == true ]] && exit 1
	exit 77
fi

readelf -sW "$library" >"$work/symbols"
objdump -d --no-show-raw-insn "$library" >"$work/code"
awk '$2 ~ /^(sfence|call|jmp)/ {print $1}' "$work/code" | tr -d : |
	addr2line -a -f -i -e "$library" >"$work/frames"
mapfile -t sources < <(find "$src" -name '*.[ch]')

# check CODE
check() {
	awk -f "$rules" part=source "${sources[@]}" part=symbols "$work/symbols" \
		part=frames "$work/frames" part=code "$1"
}

# misses INSTRUCTION COMPLAINT: how often the check complains, once the instruction is taken out.
misses() {
	sed -E "s/\t$1.*/\tnop/" "$work/code" >"$work/spoilt"
	{ check "$work/spoilt" || true; } | grep -c "^MISSING $2" || true
}

check "$work/code" | tee "$work/found"

for pair in sfence:fence 'v?movnt:stream' clwb:clwb; do
	found=$(grep -c "^ok ${pair#*:}" "$work/found")
	missed=$(misses "${pair%:*}" "${pair#*:}")
	if ((missed != found)); then
		echo "without ${pair%:*}, only $missed of $found checks fail"
		exit 1
	fi
done

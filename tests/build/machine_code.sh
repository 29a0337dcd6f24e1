#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# machine_code.sh LIBRARY SRC CPU [SITE]: the optimised library holds the instructions that make
# stores durable. The simulator replaces those instructions, so it cannot tell. SITE is a fence of
# a part that this build leaves out.
set -euo pipefail

library=$1 src=$2 cpu=$3 unbuilt=${4:-}
rules=$(dirname "$0")/machine_code.awk
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

prefix=
[[ $cpu == "$(uname -m)" ]] || prefix=$cpu-linux-gnu-

if [[ $(readelf -SW "$library") != *.debug_line* ]]; then
	echo "$library has no line numbers; configure with -Dc_args=-g1, which changes no code"
	[[ ${CI:-} == true ]] && exit 1
	exit 77
fi

readelf -sW "$library" >"$work/symbols"
"${prefix}objdump" -d --no-show-raw-insn "$library" >"$work/code"
awk '$2 ~ /^(sfence|call|jmp|dsb|bl?$)/ {print $1}' "$work/code" | tr -d : |
	"${prefix}addr2line" -a -f -i -e "$library" >"$work/frames"
mapfile -t sources < <(find "$src" -name '*.[ch]')

# check CODE
check() {
	awk -v cpu="$cpu" -v unbuilt="$unbuilt" -f "$rules" part=source "${sources[@]}" \
		part=symbols "$work/symbols" part=frames "$work/frames" part=code "$1"
}

# misses INSTRUCTION COMPLAINT [WEAKER]: how often the check complains, once the instruction is
# taken out or weakened.
misses() {
	sed -E "s/\t$1.*/\t${3:-nop}/" "$work/code" >"$work/spoilt"
	{ check "$work/spoilt" || true; } | grep -c "^MISSING $2" || true
}

check "$work/code" | tee "$work/found"

spoilings=(sfence:fence 'v?movnt:stream' clwb:clwb)
if [[ $cpu == aarch64 ]]; then
	spoilings=('dsb:fence:dmb\tishst' 'dsb:fence:dsb\tishst' 'dc\tcvap:cvap' 'dc\tcvac:cvac')
fi
for spoiling in "${spoilings[@]}"; do
	IFS=: read -r instruction complaint weaker <<<"$spoiling"
	found=$(grep -c "^ok $complaint" "$work/found")
	missed=$(misses "$instruction" "$complaint" "$weaker")
	if ((missed != found)); then
		echo "without $instruction, only $missed of $found checks fail"
		exit 1
	fi
done

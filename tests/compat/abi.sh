#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# abi.sh check|record BASELINES INCLUDE_DIR TYPED_LIBRARY LIBRARY
#
# BASELINES has a folder for each release. `check` fails if a program that was built against any of
# them could break. `record` adds that of the header's version.
# TYPED_LIBRARY is the same code as LIBRARY, with full debugging information.
set -euo pipefail
export LC_ALL=C

here=$(dirname "$(realpath "$0")")
action=$1 baselines=$2 include=$3 typed=$4 library=$5
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

die() {
	echo "abi: $*" >&2
	exit 1
}

interface() {
	objdump -p "$1" | grep SONAME
	nm -D --defined-only --format=just-symbols "$1"
}

# Newer releases of libabigail add a hash to each type, which ungrow.awk would leave out of date.
dump_types() {
	abidw --headers-dir "$include" --drop-private-types --drop-undefined-syms --no-architecture \
		--no-corpus-path --no-comp-dir-path --short-locs --no-show-locs --no-elf-needed \
		--no-parameter-names --type-id-style hash "$typed" | sed "s/ hash='[^']*'//"
}

# Without debugging information, abidiff compares names alone and is content.
insist_on_types() {
	local kind name

	while read -r kind name; do
		grep -qE "<$kind name='$name' .*(size-in-bits|id)='[^/]*>\$" "$work/types.xml" ||
			die "$typed does not describe $name; it must be compiled with -g"
	done < <(
		sed -nE 's/^struct (pmraid_\w+) \{.*/class-decl \1/p; s/^enum (pmraid_\w+) \{.*/enum-decl \1/p' \
			"$include/libpmraid.h"
		interface "$library" | sed -nE 's/^(pmraid_\w+).*/function-decl \1/p'
	)
}

# Macros leave no trace in a library, so a program prints them. Those of the version may change.
dump_constants() {
	{
		printf '#include <%s>\n' libpmraid.h stdio.h
		echo 'int main(void) {'
		cc -E -dM "$include/libpmraid.h" | sed -nE -e '/^#define PMRAID_VERSION/d' -e \
			's/^#define (PMRAID_\w+) .*/printf("\1 %#llx\\n", (unsigned long long)(\1));/p' | sort
		echo '}'
	} | cc -I "$include" -x c - -o "$work/constants"
	"$work/constants"
}

check() {
	local baseline=$1 gone

	gone=$(grep -vxFf "$work/constants.txt" "$baseline/constants.txt") || (($? == 1))
	[[ -z $gone ]] || die "incompatible: these constants have changed or gone:"$'\n'"$gone"
	awk -f "$here/ungrow.awk" "$baseline/types.xml" "$work/types.xml" >"$work/ungrown.xml"
	# abidiff is content with a file that it cannot parse.
	abilint --noout "$baseline/types.xml" || die "the baseline is malformed"
	abilint --noout "$work/ungrown.xml" || die "ungrow.awk has misread the output of abidw"
	abidiff --no-default-suppression --no-added-syms "$baseline/types.xml" "$work/ungrown.xml" ||
		die "incompatible: programs built against ${baseline##*/} would break"
	echo "Compatible with ${baseline##*/}"
}

record() {
	local release

	release=$(sed -nE 's/^#define PMRAID_VERSION "([0-9]+\.[0-9]+)\..*/\1/p' "$include/libpmraid.h")
	[[ ! -e $baselines/$release ]] ||
		die "$release has its baseline, which is kept for good; raise the version first"
	mkdir -p "$baselines/$release"
	cp "$work/types.xml" "$work/constants.txt" "$baselines/$release"
}

diff <(interface "$typed") <(interface "$library") || die "$typed does not stand for $library"
dump_types >"$work/types.xml"
insist_on_types
dump_constants >"$work/constants.txt"

case $action in
check) for baseline in "$baselines"/*; do check "$baseline"; done ;;
record) record ;;
*) die "the action is '$action'; give check or record" ;;
esac

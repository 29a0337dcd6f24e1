#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# abi_planted.sh HEADER: abi.sh judges changes that are planted in a copy of the header. The
# library here has only empty functions, so that each try takes a moment.
set -euo pipefail

abi=$(dirname "$(realpath "$0")")/abi.sh
header=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir include

# build SED_SCRIPT [FLAG]
build() {
	sed -E "$1" "$header" >include/libpmraid.h
	cc -fsyntax-only -aux-info prototypes -x c include/libpmraid.h
	sed -n 's/.*libpmraid\.h.* extern \(.*\);$/\1 {}/p' prototypes >empty.c
	cc -w -std=c2x "${2:--g}" -shared -fPIC -Wl,-soname,empty -include include/libpmraid.h empty.c \
		-o empty.so
}

# expect VERDICT DESCRIPTION SED_SCRIPT [FLAG]
expect() {
	local status=0 expected=1

	build "${@:3}"
	if [[ $3 ]] && cmp -s "$header" include/libpmraid.h; then
		echo "$2: the header no longer has the place for this change"
		exit 1
	fi
	"$abi" check baseline include empty.so empty.so >verdict 2>&1 || status=$?
	[[ $1 != Compatible ]] || expected=0
	if ((status != expected)) || ! grep -q "$1" verdict; then
		echo "$2: expected '$1', but got status $status and:"
		cat verdict
		exit 1
	fi
	echo "$2: $1"
}

# append STRUCT: the script that gives it one more field.
append() {
	echo "/^struct $1 \\{/,/^\\};/s/^\\};/uint64_t planted; };/"
}

build ''
"$abi" record baseline include empty.so empty.so

expect Compatible 'a new field, enum value, flag and function' "$(append pmraid_info)
	s/^\\tPMRAID_LEVEL_10/&, PMRAID_LEVEL_PLANTED/
	s/^struct pmraid;/&\\n#define PMRAID_PLANTED 1\\nint pmraid_planted(void);/"
expect incompatible: 'a field retyped in a struct that also grows' "$(append pmraid_info)
	s/unsigned spare_count;/uint16_t spare_count;/"
expect incompatible: 'an enum value moved' 's/^\tPMRAID_LEVEL_6,/PMRAID_LEVEL_PLANTED, &/'
expect incompatible: 'a flag moved' 's/^(#define PMRAID_WRITE_ATOMIC) .*/\1 (1U << 31)/'
expect 'must be compiled with -g' 'no types' '' -g1
[[ ${PMRAID_TEST_LONG:-} == 1 ]] || exit 0

expect incompatible: 'a field inserted' 's/^\tunsigned spare_count;/unsigned planted; &/'
expect incompatible: 'a field removed' '/^\tuint64_t fences;/d'
expect incompatible: 'two fields swapped' 's/member_count, zone_count;/zone_count, member_count;/'
expect incompatible: 'a struct without sz grown' "$(append pmraid_iov)"
expect incompatible: 'an inner struct grown' "$(append pmraid_traffic)"
expect incompatible: 'an enum value removed' '/^\tPMRAID_LEVEL_10/d'
expect incompatible: 'a flag removed' '/^#define PMRAID_MAP_WRITE /d'
expect incompatible: 'a function removed' '/^int pmraid_fail\(/d'
expect incompatible: 'a parameter retyped' 's/uint64_t bytes_per_second\);/unsigned rate);/'
expect incompatible: 'a callback changed' 's/, uint64_t total_bytes\);/);/'

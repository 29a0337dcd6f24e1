#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# exports.sh HEADER SHARED STATIC: each library defines the header's functions and nothing else.
set -euo pipefail

declared=$(cc -E -P "$1" | grep -v '^typedef' | grep -oE '\bpmraid_[a-z0-9_]+\(' | tr -d '(' | sort -u)
grep -qx pmraid_open <<<"$declared"

# A symbol without a version keeps its bare name, and so differs.
shared=$(nm -D --defined-only "$2" | awk '$2 != "A" {print $3}' |
	sed -E 's/@@LIBPMRAID_[0-9.]+$/ versioned/' | sort)
diff -u --label header --label "$2" <(echo "${declared//$'\n'/$' versioned\n'} versioned" | sort) - <<<"$shared"

# All that have probes in one program share the last name.
static=$(nm -g --defined-only "$3" | awk 'NF == 3 && $3 != "_.stapsdt.base" {print $3}' | sort)
diff -u --label header --label "$3" <(echo "$declared") - <<<"$static"

dynamic=$(readelf -d "$2")
if [[ $dynamic != *NODELETE* ]]; then
	echo "$2 can be unloaded while its signal handler is installed"
	exit 1
fi
if [[ $dynamic == *@(libnbd|libibverbs|librdmacm)* ]]; then
	echo "$2 makes every program load libnbd or verbs"
	exit 1
fi
echo "$(wc -l <<<"$declared") functions"

#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# canary.sh CANARY SANITIZER REPORT: the planted bug is reported, and fails the program.
set -euo pipefail

if said=$("$1" "$2" 2>&1); then
	echo "The $2 sanitizer let a bug pass: $said"
	exit 1
fi
echo "$said"
[[ $said == *"$3"* ]]

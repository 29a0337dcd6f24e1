# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 120
# The unit tests, with their members on ext4 -o dax.

use_fsdax "${MEMMAPS[0]}"
export PMRAID_TEST_DIR=/run/mnt/${MEMMAPS[0]}
mapfile -t programs < <(find "$BUILD/tests/unit" -maxdepth 1 -type f -name 'test_*' -perm -u+x | sort)
((${#programs[@]})) || fail "no unit tests were built"
run_tests "${programs[@]}"

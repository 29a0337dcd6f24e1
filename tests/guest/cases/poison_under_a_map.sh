# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 10
# Machine: both
# Real poison under a map of a devdax mirror, consumed by the program and found by another.

use_devdax "${NVDIMMS[@]:0:2}"
export PMRAID_TEST_DEVICES=${DEVICES[*]}

"$BUILD/tests/guest/map_poison" poison_under_a_map_is_survived
"$BUILD/tests/guest/map_poison" an_early_warning_is_survived

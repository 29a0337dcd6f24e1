# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 60
# The tests that can take devices as members, on the NVDIMMs.

use_devdax "${NVDIMMS[@]}"
export PMRAID_TEST_DEVICES=${DEVICES[*]}
[[ ${PMRAID_TEST_LONG:-} == 1 ]] || export PMRAID_TEST_QUICK=1
run_tests "$BUILD"/tests/unit/test_{model,map}

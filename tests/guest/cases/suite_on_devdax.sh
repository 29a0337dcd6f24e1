# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 25
# The tests that can take devices as members, on the NVDIMMs.

use_devdax "${NVDIMMS[@]}"
export PMRAID_TEST_DEVICES=${DEVICES[*]}
run_tests "$BUILD/tests/map/test_map"
[[ ${PMRAID_TEST_LONG:-} != 1 ]] || run_tests "$BUILD/tests/io/test_model"

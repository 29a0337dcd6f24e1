# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 5
# A store through a wild pointer, into the library's own mapping of a devdax member with checksums.

use_devdax "${NVDIMMS[@]:0:3}"
export PMRAID_TEST_DEVICES=${DEVICES[*]}

"$BUILD/tests/guest/device_faults" a_stray_store_is_caught_and_healed

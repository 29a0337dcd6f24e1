# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 65
# The unit tests of I/O, with their members on ext4 -o dax.

use_fsdax "${MEMMAPS[0]}"
export PMRAID_TEST_DIR=/run/mnt/${MEMMAPS[0]}
run_tests "$BUILD"/tests/unit/test_{create,data_path,handles,layout,map,model,open,threads}

# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 65
# The unit tests of I/O, with their members on ext4 -o dax.

use_fsdax "${MEMMAPS[0]}"
export PMRAID_TEST_DIR=/run/mnt/${MEMMAPS[0]}
run_tests "$BUILD"/tests/{assemble/test_{create,open},api/test_handles,group/test_layout,map/test_map} \
	"$BUILD"/tests/io/test_{data_path,model,threads}

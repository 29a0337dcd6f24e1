# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Runs: long
# Seconds: 120
# Prints the speed of each method as a ratio to bare verbs, and its round trips. What is written is
# checked; the ratios are not, since the guest's timing depends on its host's load.

# shellcheck source=tests/guest/rdma.sh
. /run/source/tests/guest/rdma.sh
use_devdax "${NVDIMMS[@]:0:3}"

for method in general-purpose appliance; do
	"$BUILD/tools/bench/rdma-bench" $method $ADDRESS "${DEVICES[@]}"
done
"$PROGRAMS/round_trips" 2>&1 | grep 'RUN\|round trips'

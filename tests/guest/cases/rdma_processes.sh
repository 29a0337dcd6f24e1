# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 15
# Verbs are loaded only for an RDMA member, a forked child keeps nothing of its parent's, and a write
# is one round trip.

# shellcheck source=tests/guest/rdma.sh
. /run/source/tests/guest/rdma.sh

run_tests "$PROGRAMS/processes" "$PROGRAMS/round_trips"

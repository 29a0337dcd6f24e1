# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Runs: long
# Seconds: 500
# Neither end leaks over 1,000 reconnections.

# shellcheck source=tests/guest/rdma.sh
. /run/source/tests/guest/rdma.sh

GLIBC_TUNABLES=glibc.malloc.tcache_count=0 "$PROGRAMS/reconnections" 1000

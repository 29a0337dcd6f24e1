# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 12
# The key-value example, on two nodes.

use_devdax "${NVDIMMS[@]:1:4}"
pmraid wipe --force --yes "${DEVICES[@]}" >/dev/null
"$BUILD/examples/kv" "${DEVICES[@]}" | tee kv.log
grep -qx "Shards: 2" kv.log
grep -qx "Accesses: [1-9][0-9]* local, 0 remote" kv.log

# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 12
# RocksDB's own tools keep a database on devdax, found by its name, through the loss of a member.

# on_volume VOLUME TOOL ARGUMENT...
on_volume() {
	LD_PRELOAD=$BUILD/plugins/rocksdb/libpmraid-rocksdb.so "$2" --fs_uri="pmraid://$1" --db=/db "${@:3}"
}

use_devdax "${NVDIMMS[@]:1:3}"
create --force --level 5 --name rocks "${DEVICES[@]}"
uuid=$(pmraid detail --json name=rocks | jq -r .uuid)
seq -f '%05g' 3000 | sed 's/.*/& ==> & and & again/' >keys
on_volume name=rocks ldb --write_buffer_size=65536 load --create_if_missing <keys

pmraid wipe --force --yes "${DEVICES[0]}" >/dev/null
on_volume "uuid=$uuid?degraded=1" ldb dump | grep ' ==> ' >found
cmp keys found
echo "ok: every key, without a member"
[[ ! -e /db ]] || fail "the kernel's file system has /db"

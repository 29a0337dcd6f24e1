# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 35
# Machine: recent
# Dax devices without a namespace, and persistent memory without a list of bad blocks.

# serves DEVICE NODE: a bare dax device is found, and is a volatile member with its node.
serves() {
	pmraid list >/dev/null 2>&1 || (($? == 1))
	rm -f copy
	create --level 1 --name bare --size 32M --force "$1" copy
	pmraid write "$1" copy <data
	pmraid read --degraded --length 1M name=bare 2>/dev/null | cmp - data
	expect "$1 as a member" "$(members 'select(.slot == 0) | .persistence, .node, .bad_bytes' "$1" copy)" \
		"volatile $2 "
	expect "$1 in the list" "$(pmraid namespaces --json | jq -r ".[] | select(.device == \"${1#/dev/}\") |
		[.namespace, .mode, .node, .volume_name, (.caveat | test(\"RAM\"))] | join(\" \")")" \
		" devdax $2 bare true"
	pmraid wipe "$1" >/dev/null
}

# memdev_behind ROOT_DECODER: the kernel probes them in the background.
memdev_behind() {
	local try

	for ((try = 0; try < 100; try++)); do
		cxl list -M -d "$1" 2>/dev/null | jq -er '.[].memdev' && return
		sleep 0.2
	done
	fail "no CXL device is behind $1"
}

# make_ram_region ROOT_DECODER MEMDEV: Debian 12's cxl tool is too old to do it. Sets DAX.
make_ram_region() {
	local bus=/sys/bus/cxl/devices region endpoint

	endpoint=$(cxl list -D -d endpoint -m "$2" -i | jq -r '.[0].decoder')
	region=$(<"$bus/$1/create_ram_region")
	echo "$region" >"$bus/$1/create_ram_region"
	echo 256 >"$bus/$region/interleave_granularity"
	echo 1 >"$bus/$region/interleave_ways"
	echo ram >"$bus/$endpoint/mode"
	echo $((256 << 20)) | tee "$bus/$endpoint/dpa_size" >"$bus/$region/size"
	echo "$endpoint" >"$bus/$region/target0"
	echo 1 >"$bus/$region/commit"
	echo "$region" >/sys/bus/cxl/drivers/cxl_region/bind
	DAX=dax${region#region}.0
}

random_file data 1

# With the buses hidden from libndctl, any dax device has no namespace.
use_devdax "${MEMMAPS[1]}"
mkdir empty
cover empty /sys/class/nd
serves "${DEVICES[0]}" 1
uncover

if [[ -z $HAS_CXL ]]; then
	echo "skipped: this QEMU has no CXL RAM"
	return
fi

load cxl_acpi cxl_pci cxl_mem cxl_pmem dax_cxl
make_ram_region decoder0.0 "$(memdev_behind decoder0.0)"
[[ -e /sys/bus/dax/devices/$DAX/driver ]] || echo "$DAX" >/sys/bus/dax/drivers/device_dax/new_id
serves "/dev/$DAX" "$(<"/sys/bus/dax/devices/$DAX/target_node")"

cxl create-region -d decoder0.1 -t pmem -m "$(memdev_behind decoder0.1)" >/dev/null
cat "$ND"/ndbus*/wait_probe >/dev/null
namespace=$(ndctl create-namespace --bus CXL --mode=devdax | jq -r .dev)
create --level 0 --force "$namespace"
expect "CXL persistent memory" "$(members '.persistence, .bad_bytes // "unknown"' "$namespace")" \
	"dax unknown"
pmraid namespaces --json >found.json
expect "and in the list" "$(listed "$namespace" '.usable, .bad_bytes // "unknown"')" "true unknown"
pmraid wipe "$namespace" >/dev/null
ndctl destroy-namespace --force "$namespace" 2>/dev/null
echo "$DAX" >/sys/bus/dax/drivers/device_dax/unbind

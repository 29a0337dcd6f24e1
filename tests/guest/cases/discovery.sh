# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 65
# Reboots: once
# Discovery agrees with ndctl, explains what cannot be used, and finds a renumbered volume.

# unusable NAMESPACE MODE COMMAND [NAME]: both the list and create give the mode and the remedy.
unusable() {
	local remedy

	remedy=$(listed "$1" '.mode, .usable, .remedy')
	[[ $remedy == "$2 false "*"$2"*"$3"* ]] || fail "$1 is listed as: $remedy"
	refused "${remedy#"$2 false "}" pmraid create --level 0 --force "${4:-$1}"
}

slots() {
	pmraid detail --json name=kept | jq -r '[.members[].path] | join(" ")'
}

seq 200000 >data

if [[ $REBOOTED ]]; then
	pmraid read --length $((4096 + $(stat -c %s data))) name=kept >back
	cmp -i 4096:0 back data
	before=$(head -n 1 back) now=$(slots)
	[[ $before == /dev/dax* && $now != "$before" ]] || fail "not renumbered: $before, then $now"
	echo "ok: the same data by name, after $before became $now"
	return
fi

use_devdax "${MEMMAPS[0]}"
ram=${DEVICES[0]#/dev/}
load kmem
echo offline >/sys/devices/system/memory/auto_online_blocks
echo "$ram" >/sys/bus/dax/drivers/device_dax/unbind
echo "$ram" >/sys/bus/dax/drivers/kmem/new_id
set_mode fsdax "${MEMMAPS[1]}"
set_mode raw "${NVDIMMS[0]}"
ndctl create-namespace --force --reconfig="${NVDIMMS[5]}" --mode=sector >/dev/null
ndctl disable-namespace "${NVDIMMS[4]}" 2>/dev/null
use_devdax "${NVDIMMS[@]:1:3}"
create --level 5 --name kept --force "${DEVICES[@]}"
{ printf '%-4095s\n' "${DEVICES[*]}"$'\n' && cat data; } | pmraid write name=kept

pmraid namespaces --json >found.json
expect "modes, sizes and nodes agree with ndctl" \
	"$(jq -c 'map(select(.mode != "disabled") |
		[.namespace, (.mode | sub("system-ram"; "devdax")), .size_bytes, .node]) | sort' found.json)" \
	"$(ndctl list -Nv | jq -c '[.. | objects | select(.dev? // "" | startswith("namespace")) |
		[.dev, .mode, .size, .numa_node]] | sort')"
expect "a member" "$(listed "${NVDIMMS[3]}" '.usable, .align_bytes, .bad_bytes, .volume_name')" \
	"true 2097152 0 kept"
unusable "${NVDIMMS[0]}" raw "ndctl create-namespace"
unusable "${NVDIMMS[5]}" sector "ndctl create-namespace"
unusable "${NVDIMMS[4]}" disabled "ndctl enable-namespace"
unusable "${MEMMAPS[0]}" system-ram "daxctl reconfigure-device" "/dev/$ram"
[[ $(listed "${MEMMAPS[1]}" .remedy) == *"mount -o dax"* ]] || fail "no remedy for fsdax"

use_fsdax "${MEMMAPS[1]}"
mount=/run/mnt/${MEMMAPS[1]}
create --level 0 --name file --size 32M "$mount/a"
expect "the volumes" \
	"$(pmraid list --json | jq -r 'map(.name, .state, (.found | length)) | join(" ")')" \
	"kept healthy 3 file healthy 1"

chmod 644 "$mount/a"
setpriv --reuid=65534 --regid=65534 --clear-groups pmraid namespaces --json >found.json
expect "a DAX mount" "$(listed "${MEMMAPS[1]}" '.usable, .mount_point, .volume_name')" \
	"true $mount file"
[[ $(listed "${NVDIMMS[1]}" .error) == *"${DEVICES[0]}: Permission denied"* ]] ||
	fail "a user is not told what could not be read: $(<found.json)"

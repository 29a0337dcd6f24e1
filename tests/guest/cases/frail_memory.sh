# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 40
# Machine: recent
# Memory that passes for persistent and is not is called volatile, and taken only by force.

# is_volatile DEVICE REASON: a volume that is on it already opens, and says why it is at risk.
is_volatile() {
	local said

	said=$(members '.persistence, .caveat' "$1")
	[[ $said == "volatile "*"$2"* ]] || fail "$1 is described as: $said"
	echo "ok: $1 is volatile: $2"
}

# advises NAMESPACE: the mode that its remedy would convert it to, if any.
advises() {
	pmraid namespaces --json >found.json
	[[ $(listed "$1" .usable) == false ]] || fail "$1 needs no remedy"
	listed "$1" .remedy | sed -n 's/.*create-namespace.* -m \([a-z]*\).*/\1/p'
}

random_file data 1

expect "no conversion of virtio-pmem is advised" "$(advises "$VIRTIO")" ""
expect "nor of an unarmed NVDIMM" "$(advises "$UNARMED")" ""
[[ $(listed "$UNARMED" .remedy) == *"not armed"* ]] || fail "no reason: $(<found.json)"
refused "not armed" pmraid create --level 0 --force "$UNARMED"

# A file on virtio-pmem is durable, because msync reaches the host.
use_fsdax "$VIRTIO"
create --level 0 --size 32M "$VIRTIO"
expect "a file on virtio-pmem" "$(members '.persistence, .caveat // "fine", .bad_bytes' "$VIRTIO")" \
	"page fine "
unmount_all

use_devdax "$VIRTIO"
on_virtio=${DEVICES[0]}
pmraid wipe --force --yes "$on_virtio" >/dev/null
refused virtio-pmem pmraid create --level 0 "$on_virtio"
refused --force pmraid create --level 0 --dry-run "$on_virtio"
create --level 0 --name frail --force "$on_virtio"
pmraid write name=frail <data
pmraid read --length 1M name=frail | cmp - data
is_volatile "$on_virtio" virtio-pmem
pmraid namespaces --json >found.json
[[ $(listed "$VIRTIO" .caveat) == *virtio-pmem* ]] || fail "no caveat: $(<found.json)"

# Making the region writable arms nothing.
region=$ND/region${UNARMED//[a-z]/}
region=${region%.*}
echo 0 >"$region/read_only"
use_fsdax "$UNARMED"
refused "not armed" pmraid create --level 0 --size 32M "$UNARMED"
expect "a refusal leaves no file" "$(ls "/run/mnt/$UNARMED")" lost+found
unmount_all
use_devdax "$UNARMED"
on_unarmed=${DEVICES[0]}
pmraid wipe --force --yes "$on_unarmed" >/dev/null
refused "not armed" pmraid create --level 0 "$on_unarmed"
echo 1 >"$region/read_only"

# Joining takes force too. Members on tmpfs need none.
create --level 1 --size 32M a b
pmraid write a b <data
refused "not armed" pmraid spare --add "$on_unarmed" a b
refused "not armed" pmraid replace --slot 1 --with "$on_unarmed" a b
pmraid replace --force --slot 1 --with "$on_unarmed" a b >/dev/null 2>&1
pmraid read --degraded --length 1M "$on_unarmed" 2>/dev/null | cmp - data
[[ $(members '.persistence, .caveat' a "$on_unarmed") == *"volatile its NVDIMM is not armed"* ]] ||
	fail "the new member has no caveat"
pmraid fail --slot 1 a "$on_unarmed" >/dev/null 2>&1
pmraid re-add a "$on_unarmed" >/dev/null 2>&1
expect "coming back takes no force" "$(members .state a "$on_unarmed")" "active active"

# QEMU makes no volatile region, so a persistent one is relabelled under a volume.
use_devdax "${NVDIMMS[0]}"
create --level 0 --force "${DEVICES[0]}"
expect "an armed NVDIMM" "$(members '.persistence, .caveat // "fine"' "${DEVICES[0]}")" "dax fine"
region=${NVDIMMS[0]//[a-z]/}
echo nd_volatile >devtype
cover devtype "$ND/region${region%.*}/devtype"
is_volatile "${DEVICES[0]}" "declares its region volatile"

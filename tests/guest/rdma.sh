# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# For the cases that run pmraid-target. Both ends are in the guest, on soft-RoCE over a dummy
# interface.

ADDRESS=192.0.2.1
ADDRESS6=2001:db8::1
LISTEN=$ADDRESS:7471
# shellcheck disable=SC2034
PROGRAMS=$BUILD/tests/guest/rdma
export PMRAID_TEST_RDMA=$ADDRESS

# A case that fails must leave no process to the next.
end_jobs() {
	local pids

	mapfile -t pids < <(jobs -p)
	((!${#pids[@]})) || kill -KILL "${pids[@]}" 2>/dev/null || true
	wait 2>/dev/null
}

# has_addresses NAME. Linux gives the device its addresses in the background.
has_addresses() {
	local gids

	gids=$(cat "/sys/class/infiniband/$1/ports/1/gids"/[0-7] 2>/dev/null) || true
	[[ $gids == *ffff:c000:0201* && $gids == *2001:0db8:* ]]
}

# fabric_up NAME: an interface with the addresses, and an RDMA device on it, both of that name.
fabric_up() {
	[[ ! -e /sys/class/infiniband/$1 ]] || return 0
	load dummy rdma_rxe rdma_ucm
	ip -batch - <<-EOF
		link set lo up
		link add $1 mtu 9000 type dummy
		link set $1 up
		address add $ADDRESS/24 dev $1
		address add $ADDRESS6/64 dev $1 nodad
	EOF
	rdma link add "$1" type rxe netdev "$1"
	eventually has_addresses "$1"
}

# fabric_remove NAME. It waits for each process that has used the device.
fabric_remove() {
	[[ -e /sys/class/infiniband/$1 ]] || return 0
	rdma link delete "$1"
	ip link delete "$1"
}

# uri METHOD [INITIATOR]
uri() {
	echo "rdma://$LISTEN?key-file=$PWD/key&method=$1&initiator=${2:-near}"
}

is_serving() {
	[[ $(<target.log) == *serving* ]] && return
	kill -0 "$target" 2>/dev/null || fail "the target has ended: $(<target.log)"
	return 1
}

# start_target COMMAND...: runs it with the address and the key, and sets `target`.
start_target() {
	: >target.log
	"$@" --listen "$LISTEN" --key-file "$PWD/key" 2>>target.log &
	target=$!
	eventually is_serving
}

# serve ARGUMENT...
serve() {
	start_target pmraid-target "$@"
}

# ends PROCESS STATUS
ends() {
	local status=0

	wait "$1" 2>/dev/null || status=$?
	((status == $2)) || fail "status $status, where $2 was due: $(tail ./*.log)"
}

stop_target() {
	kill "$target"
	ends "$target" 0
}

kill_target() {
	kill -KILL "$target"
	ends "$target" 137
}

# logged FILE TEXT
logged() {
	eventually grep -qF -- "$2" "$1"
	echo "ok: $1: $2"
}

# start_writer NAME MEMBER...: a witness with the journal NAME, and NAME.log. Sets `writer`.
start_writer() {
	writer_log=$1.log marks=0
	: >"$writer_log"
	"$PROGRAMS/witness" write "$@" >>"$writer_log" 2>&1 &
	writer=$!
}

has_written() {
	[[ $(<"$writer_log") == *"after mark $marks: wrote while $1"* ]] && return
	kill -0 "$writer" 2>/dev/null || fail "the writer has ended: $(<"$writer_log")"
	return 1
}

# writes_while STATE: waits for writes that are acknowledged from now on, with the volume in it.
writes_while() {
	if [[ $(<"$writer_log") == *"after mark"* ]]; then
		kill -USR1 "$writer"
		marks=$((marks + 1))
	fi
	eventually has_written "$1"
}

stop_writer() {
	kill "$writer"
	ends "$writer" 0
}

kill_writer() {
	kill -KILL "$writer"
	ends "$writer" 137
}

# holds NAME MEMBER...: they have every write that the journal NAME has as acknowledged.
holds() {
	"$PROGRAMS/witness" check "$@" >/dev/null
	echo "ok: every acknowledged write of $1 is on ${*:2}"
}

# new_mirror METHOD [OPTION...]: of `near` and `far`, which a new target serves as `remote`.
new_mirror() {
	echo "the $1 method"
	rm -f ./*.log first second
	remote=$(uri "$1")
	pmraid wipe --force "$far" >/dev/null
	serve --ddio-off "$far"
	create --force --level 1 --timeout 60 "${@:2}" "$near" "$remote"
}

trap end_jobs EXIT
(umask 077 && head -c 32 /dev/urandom >key)
fabric_up fabric
use_devdax "${NVDIMMS[@]:0:2}"
near=${DEVICES[0]} far=${DEVICES[1]}

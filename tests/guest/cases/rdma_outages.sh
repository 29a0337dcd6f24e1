# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Runs: long
# Machine: both
# Seconds: 120
# Under load the target hangs and the interface goes down. Then a takeover meets a primary that is
# cut off and writes on, and a target that restarts.

# shellcheck source=tests/guest/rdma.sh
. /run/source/tests/guest/rdma.sh

# What the target holds, and what the kernel holds for anyone.
holdings() {
	local descriptors=("/proc/$target/fd"/*)

	echo "${#descriptors[@]} descriptors, $(grep -c ' /dev/' "/proc/$target/maps") device mappings"
	grep VmPin "/proc/$target/status"
	rdma resource
}

holds_only() {
	[[ $(holdings) == "$1" ]]
}

trap 'end_jobs; fabric_remove spare; fabric_remove fabric' EXIT
for method in general-purpose appliance; do
	new_mirror $method --checksums
	other=$(uri $method other)
	stop_target
	serve --ddio-off "$far"
	idle=$(holdings)
	WITNESS_TIMEOUT_MS=5000 start_writer first "$near" "$remote"
	writes_while healthy

	kill -STOP "$target"
	writes_while degraded
	logged first.log "did not answer in time"
	kill -CONT "$target"
	writes_while healthy

	# Both copies have it all after a crash of the primary alone.
	kill_writer
	eventually holds_only "$idle"
	start_writer first "$near" "$remote"
	writes_while healthy
	stop_writer
	holds first "$remote"
	holds first "$near"
	pmraid scrub --timeout 60 "$near" "$remote" >/dev/null

	# The old primary loses the target, which comes back where only the new one finds it.
	start_writer first "$near" "$remote"
	writes_while healthy
	old=$writer
	kill_target
	writes_while degraded
	LISTEN=$ADDRESS:7472 serve --ddio-off "$far"
	pmraid takeover --timeout 60 "${other/7471/7472}" >/dev/null
	writes_while degraded
	start_writer second "${other/7471/7472}"
	writes_while degraded
	stop_writer
	kill_target
	before=$(pmraid examine --json "$far")
	serve --ddio-off "$far"
	ends "$old" 3
	logged first.log "no longer the primary"
	logged target.log "the member has been taken over"
	refused "reserved for the initiator other" pmraid write --degraded "$remote" </dev/null
	stop_target
	expect "the copy's superblocks" "$(pmraid examine --json "$far")" "$before"
	holds second "$far"
	pmraid recover --degraded "$near" >/dev/null
	holds first "$near"

	# Failback, in which the old primary's own writes are given up.
	serve --ddio-off "$far"
	pmraid takeover --timeout 60 "$remote" >/dev/null
	pmraid wipe --force "$near" >/dev/null
	pmraid replace --timeout 60 --slot 0 --with "$near" "$remote" >/dev/null
	stop_target

	# Soft-RoCE takes no more calls once it has failed to send one, so another adapter takes its place.
	LISTEN=0.0.0.0:7471 serve --ddio-off "$far"
	WITNESS_TIMEOUT_MS=5000 start_writer second "$near" "$remote"
	writes_while healthy
	ip link set fabric down
	writes_while degraded
	ip address flush fabric
	fabric_up spare
	writes_while healthy
	stop_writer
	stop_target
	fabric_remove spare
	fabric_remove fabric
	fabric_up fabric
	holds second "$near"
	holds second "$far"
done

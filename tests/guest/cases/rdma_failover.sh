# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 40
# Each end of a mirror over RDMA is killed under load, and another primary takes over from one that
# is writing. No acknowledged write is lost.

# shellcheck source=tests/guest/rdma.sh
. /run/source/tests/guest/rdma.sh

for method in general-purpose appliance; do
	new_mirror $method
	other=$(uri $method other)
	start_writer first "$near" "$remote"
	writes_while healthy
	kill_target
	writes_while degraded
	serve --ddio-off "$far"
	writes_while healthy

	# The primary dies with its copy. The writer checks the journal before it goes on.
	kill_writer
	start_writer first "$remote"
	writes_while degraded
	logged first.log "128 blocks are as acknowledged"

	pmraid takeover --timeout 60 "$other" >/dev/null
	ends "$writer" 3
	logged first.log "taken over"

	# The old copy comes back, at the new primary.
	pmraid re-add --timeout 60 "$near" "$other" >/dev/null
	stop_target
	holds first "$near"
	holds first "$far"
done

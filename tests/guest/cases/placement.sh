# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Seconds: 75
# Runs: long
# Where the accesses of one bound thread a node go. This says nothing of how long they take.

# remote_shares MEMBER...: runs the threads, and sets `shares` to the percentages of the bytes read
# and written that were remote. With no access at all, jq fails to divide.
remote_shares() {
	local program

	mkfifo hold
	exec 4< <("$BUILD/tests/guest/bound_threads" "$@" <hold)
	program=$!
	exec 5>hold
	read -r _ <&4
	pmraid detail --json "$@" >detail.json
	pmraid detail "$@" >detail.txt
	exec 4<&- 5>&-
	wait $program
	rm hold
	sed -n '/^Slot  Access/,$p' detail.txt | grep .
	shares=$(jq -r '[[.members[].reads], [.members[].writes]
		| (map(.remote_bytes) | add) * 100 / (map(.local_bytes + .remote_bytes) | add)]
		| join(" ")' detail.json)
}

# said TEXT: the last create did.
said() {
	grep -qF -- "$1" create.log || fail "create did not say '$1': $(<create.log)"
}

# Two on node 0, then two on node 1.
use_devdax "${NVDIMMS[@]:1:4}"
pair=("${DEVICES[@]:1:2}")

create --level 1 --dry-run --force "${DEVICES[@]}"
said "Node 1       slots 2, 3"
said "100% of reads and 50% of writes, for a well-bound thread"
said "With --placement per-node, 100% of reads and 100% of writes would be local"
said "any 1 member, not 3"
create --level 10 --dry-run --force --json "${DEVICES[@]}"
expect "layout and advice" \
	"$(jq -c '[.nodes[].slots, .local_read_percent, .better_placement.placement]' create.log)" \
	'[[0,1],[2,3],50,"across-nodes"]'

create --level 1 --placement per-node --force "${DEVICES[3]}" "${DEVICES[@]:0:3}"
cat create.log
remote_shares "${DEVICES[@]}"
expect "per-node mirrors: 0% of reads and writes are remote" "$shares" "0 0"

create --level 1 --placement across-nodes --force "${pair[@]}"
remote_shares "${pair[@]}"
expect "across-nodes mirror: 0% of reads and 50% of writes are remote" "$shares" "0 50"

create --level 0 --force "${pair[@]}"
said "50% of reads and 50% of writes"
said "It would hold no less"
remote_shares "${pair[@]}"
expect "plain RAID 0: 50% of reads and writes are remote" "$shares" "50 50"

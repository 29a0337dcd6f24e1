pmraid-recover(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-recover - mend a volume after a crash, or settle a split brain

# SYNOPSIS

*pmraid recover* [*--winner* _MEMBER_] [*--accept-loss*] [_OPTION_]... _VOLUME_

*pmraid recover* *--force* [*--yes*] [*--save* _FILE_] [_OPTION_]... _VOLUME_

# DESCRIPTION

*recover* mends a volume whose last writer crashed, as any writing open does, and
says what that took. A clean volume is left as it is. It also finishes any rebuild
that is due, and the resync of what was mapped for stores: see *pmraid_unmap*(3).
After that resync, libpmraid 0.1 can open the volume again.

If members were opened and written apart from each other (a split brain), it
changes nothing, exits 1, and shows each side: its members, its epoch, the slots
it calls failed, and the command that keeps it. To see the sides, give the members
or their directory, not *name=* or *uuid=*. A higher epoch does not mean newer
data: to look at a side first, give only its members to *pmraid-read*(1).

With *--force* it first rescues a volume in which too many members are stale or
failed, or have had their first MiB zeroed. It shows which members it will use
and which ranges are in doubt, and changes nothing without a yes. Those ranges
are then recorded as lost, all others read right, and the members that it left
out are failed for good. If the volume needs no rescue, it says so. No
application may hold the volume meanwhile. It exits 1 if the answer is no.

A rescue exits 0 even with data lost, since that loss was shown and agreed to;
*pmraid-detail*(1) reports it until the ranges are written again. Any loss beyond
the plan exits 1. The text shows the first 16 ranges, and *--json* all of them.

# OPTIONS

*--force*
	Plan a rescue, and ask on the terminal whether to carry it out. With no
	terminal, or with *--json*, it only shows the plan.

*--yes*
	Carry the plan out without asking. It is refused if a slot would be left
	failed and an operand is no member, as it may be mistyped: correct that
	operand, or leave it out.

*--save* _FILE_
	Before asking, copy the volume to this new file as the chosen members have it.
	In the ranges in doubt its bytes may be old, or rubbish; after the rescue they
	cannot be read. Bytes that cannot be read even now are saved as zeros.
	*pmraid-write*(1) puts back what you have checked.

*--winner* _MEMBER_
	Keep the side of this member, and record the others as failed, for good. A
	member that the volume has gone on without is refused, so a second *--winner*
	cannot undo the first. *pmraid read --degraded* still reads the losers if they
	are named alone, until *pmraid re-add* overwrites them. Any writing open that is
	given the URI of a remote loser overwrites it too.

*--accept-loss*
	Open a volume that cannot do without a member that may lack writes: after an
	unsafe shutdown, when a log cannot be read, or when the member was copied
	during the run that crashed and then put back. It also leaves half done an
	atomic write that cannot be finished. Scrub afterwards.

	Where the other members are enough, an old copy is not used even with this
	option: give *--degraded*.

*--degraded*, *--rate* _SIZE_, *--timeout* _SECONDS_, *--json*
	See *pmraid*(1). With *--degraded*, recovery records absent members as
	failed. Without a crash it records nothing, and a resync waits for them.

# JSON

*recovered* (boolean)
	Whether the last writer had crashed.

*recovered_records*, *recovered_batches*, *recovery_ns* (number)
	Log records that were replayed, atomic writes that were finished, and the
	time that took.

*dropped_slots* (array)
	Those that it recorded as failed.

*resynced_bytes* (number)
	What had been mapped for stores, and now has equal copies.

*rescue* (object)
	With *--force*; the only field if the plan was not carried out. It has the
	booleans *needed*, *applied*, *crashed* and *joined* (neighbouring ranges were
	joined to fit the list); *uuid*, *name* and *size_bytes*; *unknown_slots*,
	whose members may have missed anything, and *empty_slots*; *lost_bytes* and
	*lost* (*offset* and *len*); *saved*, a path or null; and *members* (*path*,
	*slot*, *epoch*, *message* and *use*: current, wiped, stale, rebuilt or
	unused).

*sides* (array)
	The only field when it refuses a split brain. Each side has *members*
	(*slot* and *path*), *epoch*, *failed_slots* and *command*, which is null
	if the side has too few members to win.

# SEE ALSO

*pmraid*(1), *pmraid-re-add*(1), *pmraid-scrub*(1), *pmraid_open*(3)

pmraid-detail(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-detail - describe a volume and its members

# SYNOPSIS

*pmraid detail* [*--json*] _VOLUME_

# DESCRIPTION

*detail* shows a volume's members, spares and lost ranges, and how far a rebuild,
resync or scrub is. It shows the slots on each NUMA node, the zones, and the share
of reads and writes that stay on one node for a thread that is bound beside its
data. It warns of members that lose their data with the power or share a module,
and shows a _Caveat_ for one that cannot do all that its kind suggests. For an old
copy of a member, and for lost data, it says what to do. With page strips, it
shows the page size, each zone's fragment, and what padding costs: see
*pmraid-create*(1).

With checksums, it shows the size of their table and each member's count of
errors. A member that has had 100 errors, or errors in 10 separate places, is
_unreliable_, and a warning gives the command that replaces it. It stays in use
until then, so the volume is still healthy and the exit status 0.

_Last scrub_ has the time and the result of the last scrub that finished.
_Unrepaired_ is what a scrub found wrong and did not repair. It keeps the exit
status at 1 until a later scrub ends with nothing wrong. _Errors_ has each
member's counts since it joined. The members keep all these, so they outlast the
application.

On a mirror, _Mapped_ is what is mapped for stores, or was and is not yet
resynced. Each _Primary_ is a member that such a map shows. _Resync_ has the
progress, or how much is waiting and for what. None of these affects the state or
the exit status: all that was persisted is on every copy.

It changes nothing, and works on a volume in use. While an application holds it,
each member's reads and writes are shown too, as from its own NUMA node (local) or
another (remote).

# OPTIONS

*--timeout* _SECONDS_, *--json*
	See *pmraid*(1).

# JSON

## The volume

*name*, *uuid*, *created* (string)
	The name is "" if it has none. The time is ISO 8601, in UTC.

*level*, *placement* (string)
	As *pmraid-create*(1) names them: "5", "linear", "as-given".

*size_bytes*, *chunk_bytes*, *page_bytes* (number)
	The chunk is 0 on levels 1 and linear, and the page is 0 without page strips.

*checksum_bytes* (number)
	The checksum table of the largest member; 0 without checksums.

*state* (string)
	"healthy", "degraded", "rebuilding" or "failed". A volume that has lost data
	is never healthy, even with every member active.

*tolerates*, *tolerates_now* (number)
	How many members, whichever they are, it may lose when whole, and now.

*in_use*, *needs_recovery* (boolean)
	Whether it is open elsewhere; whether its last writer crashed.

*superseded* (boolean)
	Another host has taken over its RDMA copy from the application: see
	*pmraid-takeover*(1). The state is then _failed_.

*live* (boolean)
	The answers come from the application that holds it.

*epoch* (number), *kernel* (string)
	The version of the superblocks, like md's event count; the instruction set
	that the copy and parity loops use.

*zones* (array)
	Each has *offset*, *size_bytes*, *row_bytes*, *first_slot*,
	*member_count*, *node* (-1 if mixed or unknown), and the array *nodes*.
	*fragment_bytes* is what a page takes on each member, and *padding_bytes*
	the capacity that the zone gives up; both are 0 without page strips.

*nodes* (array)
	Each has *node* and the array *slots*.

*local_read_percent*, *local_write_percent* (number)
	For a thread that is bound beside its data; null if a member's node is
	unknown.

*members*, *spares* (array)
	Members are in slot order. A spare's *slot* and *zone* are null.

*lost_bytes* (number), *lost* (array)
	What has no copy left. Each range has *offset* and *len*.

*remedy* (string)
	What to do about lost data; null if there is none.

*mapped_bytes*, *resync_bytes* (number)
	Of a mirror: what is mapped for stores or not yet resynced, in whole 2 MiB;
	and how much of that the resync has yet to do. The second is null if the
	application that holds such a volume cannot be reached.

*scrubbed* (string), *scrub_mismatched_bytes* (number)
	When the last scrub finished, and what it found; null if none has.

*unrepaired_bytes* (number)
	What that scrub left wrong, or a later one that was stopped. It does not
	affect *state*.

*progress* (object)
	Null unless work is running: *activity* ("rebuild", "grow", "resync" or
	"scrub"), *slot*, *done_bytes*, *total_bytes*, *bytes_per_second* and
	*seconds_left*.

*rate_limit* (number)
	On that work, in bytes a second; 0 for none.

## A member or spare

*slot*, *zone* (number)
	From 0.

*path*, *uuid* (string)
	The path is absolute, or null if the member was not found.

*state* (string)
	"active", "missing", "stale", "failed", "rebuilding" or "spare".

*node* (number)
	Its NUMA node; -1 if it has none, as outside persistent memory.

*persistence* (string)
	"dax", "volatile", "page" or "remote". What a remote member's server stores
	it on is not known, and draws no warning.

*emulated* (boolean)
	It is a memmap= region.

*caveat* (string)
	What it cannot do that its kind suggests, and the remedy; or null.

*shares_module_with* (array)
	Other slots of its group on the same module.

*size_bytes*, *data_offset*, *data_bytes* (number)
	The member's size, and where its data lies.

*bad_bytes*, *shutdown_count* (number)
	Known bad blocks, and unsafe shutdowns; null if the device cannot tell.

*checksum_errors* (number), *unreliable* (boolean)
	Blocks or fragments that have failed their checksum since the member joined,
	repaired or not; and whether to replace it. What a read-only open finds is
	not recorded. The count is null without checksums, and for a spare.

*poison_repaired_bytes*, *wrong_bytes* (number)
	Since the member joined: poison that was rewritten from the others, and
	bytes that a scrub or a rebuild proved wrong, each time that it met them.
	Null for a spare.

*rebuilding_path* (string), *rebuilt_bytes* (number)
	The member being filled for this slot, and how far it is; else null.

*primary_bytes* (number)
	How much of *mapped_bytes* it is the primary for; null for a spare.

*reads*, *writes* (object)
	Null unless *live*: *local_count*, *local_bytes*, *remote_count* and
	*remote_bytes* since the holder opened the volume.

# EXIT STATUS

*0*
	The volume is healthy.

*1*
	It is degraded or rebuilding, has lost data, or has a mismatch that is not
	repaired.

*2*
	It is unusable.

*4*
	*detail* could not tell.

# SEE ALSO

*pmraid*(1), *pmraid-status*(1), *pmraid-examine*(1), *pmraid-monitor*(1),
*pmraid_get_info*(3), *pmraid_map*(3)

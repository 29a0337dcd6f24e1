pmraid-status(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-status - give a line for each volume, with what needs doing

# SYNOPSIS

*pmraid status* [*--json* | *--prometheus*] [_VOLUME_]

# DESCRIPTION

*status* gives a volume's name, UUID, state, level and size, its last scrub, and
the errors that its members have had. Then come its concerns, each after " -- ",
in the order in which to see to them. Most end with a command to type. In it, put
a device or file of your choice for *NEW_MEMBER*. *VOLUME* stands for the members
where their paths cannot be shown.

Without _VOLUME_ it reports all that *pmraid-list*(1) finds. Directories may hold
several volumes too. Remote members are never looked for: unless an application
holds the volume, they are _missing_ until _VOLUME_ has their URIs.

It changes nothing, takes no lock, and works on a volume in use.

# CONCERNS

These come with an exit status other than 0.

*split-brain*, *unreadable*
	The members have diverged, or cannot be inspected for the reason given.

*failed*
	More members are out than the level tolerates. The command shows the plan of
	a rescue, and asks before it changes anything.

*superseded*
	An RDMA member has been taken over, and the application here has been stopped
	from reading and writing. See *pmraid-takeover*(1).

*far-copy*
	This is what a *pmraid-target*(1) serves to another host. Only that host has the
	other members, and knows how the volume is.

*member-missing*, *member-stale*, *member-failed*
	A slot has no active member.

*member-deleted*
	The application still uses a file that has no name any more.

*rebuilding*, *rebuild-paused*
	A member is being filled, or is waiting to be.

*data-lost*, *mismatch*
	Some bytes have no copy left; a scrub found copies that disagree, and left them.

The rest leave the exit status as it is.

*member-unreliable*, *bad-blocks*, *caveat*
	A member keeps failing its checksums, has poison, is reserved for another
	initiator, or cannot do all that its kind suggests.

*needs-recovery*, *resync-waiting*
	The last writer crashed; what was mapped for stores is not yet resynced.

*scrub-due*
	No scrub has finished, or none for 45 days. None is advised while a slot has
	no active member. An application with libpmraid 0.1 does not record its
	scrubs.

*scrubbing*, *resyncing*, *growing*
	That work is running.

*holder-silent*
	The volume is open, but the application cannot be reached within 2 seconds. So
	the line has only what the superblocks record.

# OPTIONS

*--prometheus*
	Print the METRICS instead.

*--timeout* _SECONDS_, *--json*
	See *pmraid*(1).

# JSON

An array, with an object for each volume. For one that cannot be inspected, all
but *name*, *uuid*, *status* and *concerns* are null.

*name*, *uuid* (string)
	The name is "" if it has none.

*status* (number)
	The exit status for this volume alone.

*concerns* (array)
	Each has a *kind* from above, the array *slots*, a *message*, and a
	*command* or null. Later versions add kinds.

*state*, *level*, *size_bytes*, *tolerates_now*, *in_use*, *live*, *needs_recovery*, *superseded*, *lost_bytes*, *scrubbed*, *scrub_mismatched_bytes*, *unrepaired_bytes*, *progress*
	As in *pmraid-detail*(1).

*members* (array)
	Each has *slot*, *path*, *state*, *checksum_errors*, *unreliable*,
	*poison_repaired_bytes* and *wrong_bytes*, as there.

# METRICS

Each has a HELP line. A value that is not known is left out. In a label, a byte
that is not UTF-8, or a control character other than a newline, becomes U+FFFD.

*pmraid_status*, *pmraid_volumes*
	The exit status, and how many volumes were found. They are printed even if
	none was.

*pmraid_volume_*_X_, with the labels *uuid* and *name*
	*status*; *info*, with *level* and *state*; *size_bytes*, *slots*,
	*inactive_slots*, *tolerated_failures*, *spares*, *in_use*, *live*,
	*needs_recovery*, *lost_bytes*, *resync_bytes*, *created_timestamp_seconds*,
	*last_scrub_timestamp_seconds* (0 for never), *last_scrub_mismatched_bytes*,
	*unrepaired_bytes*, *work_done_bytes* and *work_size_bytes*.

*pmraid_member_*_X_, with *slot* too
	*info*, with *path* and *state*; *active*, *unreliable*, *bad_bytes*,
	*unsafe_shutdowns_total*, *checksum_errors_total*, *poison_repaired_bytes_total*
	and *wrong_bytes_total*. The counters start again when the member is replaced.

For the node exporter's textfile collector, run this each minute in its directory,
and alert on *pmraid_status != 0*. The semicolon matters, as the file is needed
most when the exit status is not 0.

```
pmraid status --prometheus > pmraid.new; mv pmraid.new pmraid.prom
```

# EXIT STATUS

That of *pmraid-detail*(1) for the worst volume. From the best to the worst:

*0*
	Each is healthy.

*1*
	One is degraded or rebuilding, has lost data, or has a mismatch that is not
	repaired.

*4*
	One could not be inspected, or none was found. Also in place of 0, if a search
	for several met a place that it could not read, or if one of several
	directories is gone or holds no member: standard error says which.

*2*
	One is unusable.

# SEE ALSO

*pmraid*(1), *pmraid-detail*(1), *pmraid-list*(1), *pmraid-monitor*(1),
*pmraid-scrub*(1)

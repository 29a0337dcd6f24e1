pmraid-monitor(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-monitor - print a volume's events, and run a program for each

# SYNOPSIS

*pmraid monitor* [*--program* _PATH_] [*--json*] _VOLUME_

# DESCRIPTION

*monitor* prints and flushes a line for each event, starting with whatever is
wrong already. It takes no lock, so it can run before, beside and after the
application. While it can reach no application, it inspects the volume once a
second, and reports only changes of state, checksum errors and lost data. It does
not notice a lost spare then.

An application has room for 16 readers of its events. A 17th takes the place of
one that has stalled, or else falls back to inspecting until there is room. A
monitor says so if it loses its place, or gets none.

It exits 0 on SIGTERM, SIGINT or SIGHUP, and 1 if the volume or the program is
not found at the start.

# OPTIONS

*--program* _PATH_
	An executable file: it is not looked up in $PATH and never given to a
	shell. It gets four arguments: the event, the volume's UUID, the slot and
	the member's path. The last two are empty if the event has none. Its
	output goes to standard error.

	It runs for one event at a time and in order. Events queue up behind a slow
	run, though for no more than 30 seconds each, and a run that fails is reported
	and not repeated. When a signal stops the monitor, the queue gets 5 more
	seconds.

*--timeout* _SECONDS_, *--json*
	See *pmraid*(1).

# EVENTS

Pass over events that you do not know: later versions add some.

*member-failed*
	A member was taken out of use. The message says why: it may have been
	overwritten, cut short or deleted.

*volume-degraded*, *volume-rebuilding*, *volume-healthy*, *volume-failed*
	The volume's new state. One that passes quickly may be skipped.

*block-repaired*
	Poison was rewritten from redundancy. Many of these foretell a failure.

*checksum-error*
	A member's bytes failed their checksum. One event stands for a run of
	neighbouring blocks, and says whether the first was repaired. If it was found
	by inspection, it gives the rise in the member's count, and no offset.

*member-unreliable*
	A member has failed its checksums in 10 separate places, or 100 times. It
	stays in use: *pmraid-replace*(1) it, or look for stray stores in the
	application.

*data-lost*
	A range has no copy left. The volume is degraded until it is written again.

*range-in-doubt*
	A member's file was cut within its last page, and may have given zeros there
	before it failed. Have the application check that range, or write it again.

*no-space*
	A member's file system is full. Nothing is lost, but writes may fail: make
	room. It comes at most once in 10 seconds.

*member-deleted*
	The file of a member that the volume cannot do without was deleted, or moved to
	another file system. It works until the application closes the volume:
	*pmraid-replace*(1) it before then.

*spare-dropped*
	A spare has gone or was overwritten, and no longer waits. Add another.

*handler-displaced*
	The application has replaced the library's SIGBUS handler, so a lost member
	may kill it. See *pmraid_handle_sigbus*(3).

*map-revoked*
	A writable map has lost its primary, or has poison on it. It gives SIGBUS until
	the application maps the range again, and stores that were not persisted may
	be gone. See *pmraid_map*(3).

*grown*, *grow-failed*
	A grow has ended. The range is the new space.

*slot-attached*, *slot-detached*
	A mirror has a slot more or less, and the later slots have new numbers.

*superseded*
	Someone has run *pmraid-takeover*(1) on an RDMA member. The application's
	reads and writes fail from now on.

*resync-failed*
	The copies of what was mapped for stores could not be made equal. The message
	says why, such as a full file system. It is tried again each second.

*rebuild-started*, *rebuild-finished*, *rebuild-failed*
	A member is being filled, is whole, or could not be filled.

*scrub-started*, *scrub-finished*, *mismatch*
	The *len* of *scrub-finished* is the bytes that mismatched.

*events-missed*
	*len* events were dropped, as the monitor did not take them in time.

*member-missing*, *member-stale*, *member-rebuilding*, *member-active*
	A slot's state, found by inspection.

*volume-unreadable*
	No member is found any more, or they have diverged.

# JSON

An object a line, with *time*, *event*, *uuid*, *slot*, *path*, *offset*, *len*
and *message*. The offset is in the volume for *data-lost*, *map-revoked* and
*grown*, and otherwise counts from the start of the member's data.

# SYSTEMD

*pmraid-monitor@*_NAME_*.service* follows the volume *name=*_NAME_ and logs its
events to the journal. It runs as root, so that it reaches any user's
application, and tries again every 10 seconds while the volume is not found.

```
systemctl enable --now pmraid-monitor@db
```

To give options, or the volume in another way, set these with *systemctl edit
pmraid-monitor@db*, and restart the service. Both are split at spaces.

```
[Service]
Environment="OPTIONS=--program /usr/local/bin/page-me"
Environment="VOLUME=/dev/dax0.0 /dev/dax1.0"
```

# SEE ALSO

*pmraid*(1), *pmraid-status*(1), *pmraid-detail*(1), *pmraid_event_fd*(3), *systemctl*(1)

pmraid-takeover(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-takeover - become the primary of an RDMA copy, and shut out the old one

# SYNOPSIS

*pmraid takeover* [_OPTION_]... _MEMBER_...

# DESCRIPTION

A member that *pmraid-target*(1) serves is reserved for one initiator: the host that
first wrote to it. *takeover* reserves it for this host, or for the name that the URI
gives as *initiator*. Once it has succeeded, no write of the old primary reaches the
member, even if the target is restarted. Then open the volume, with *--degraded*.

It reports each member's volume, and the name that it is now reserved for. To see those
beforehand, use *pmraid-examine*(1).

A _MEMBER_ is an *rdma://* URI, in quotes. On the target's own host it can also be the
device or file, while the target is stopped. If one of several fails, the rest are still
tried.

*The program that was writing is stopped*, whichever host it is on. Its reads and
writes fail as soon as it learns of the takeover. One that is cut off from the target
cannot learn of it, and goes on with its own copy until it reconnects.

*takeover* does not know whether the copy is up to date. One that its primary had
failed lacks the writes since then. It warns of a member that is only partly rebuilt or
has no slot, and of a device or file that no host has written through a target.

To fail back, stop the application on both hosts, and then on the old primary run
*takeover* and *pmraid-re-add*(1). Its copy gets only what it has missed.

It can be repeated. To undo one that was a mistake, run it on the old primary and start
the application again; if nothing was written meanwhile, no copy is out of date.

An NBD export cannot be taken over.

# OPTIONS

*--timeout* _SECONDS_, *--json*
	See *pmraid*(1).

# JSON

An array, with an object for each member that was taken over:

*taken_over* (string)
	Its name, as given.

*name*, *uuid*, *state*, *reserved_for*
	As in *pmraid-examine*(1); null if the member could not be examined afterwards.

# SEE ALSO

*pmraid*(1), *pmraid-target*(1), *pmraid-examine*(1), *pmraid-re-add*(1),
*pmraid_takeover*(3)

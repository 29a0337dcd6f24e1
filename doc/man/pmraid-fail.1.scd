pmraid-fail(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-fail - stop using a member

# SYNOPSIS

*pmraid fail* *--slot* _N_ [_OPTION_]... _VOLUME_

# DESCRIPTION

*fail* records a slot's member as failed, unless the volume cannot do without it.
On a slot that has failed already, it calls off the rebuild.

A writable map of a mirror shows one copy, its _primary_. *Failing a primary
revokes that map*, with a warning. The map then gives SIGBUS, which ends a program
that does not handle it. What was persisted is safe, and other stores may be gone,
as after a power cut. *pmraid-detail*(1) shows the primaries. Failing any other
copy leaves the map as it is.

An application that holds the volume stops reconnecting to a remote member that
is failed in this way. The next writing open that is given its URI brings it back.

# OPTIONS

*--slot* _N_
	From 0, as in *pmraid-detail*(1).

*--degraded*, *--rate* _SIZE_, *--timeout* _SECONDS_, *--json*
	See *pmraid*(1).

# JSON

*slot* (number), *path* (string)
	The member that was failed.

*spare* (string)
	The path of the one that takes its place, or null.

*primary_bytes* (number)
	How much it was the primary for.

# SEE ALSO

*pmraid*(1), *pmraid-replace*(1), *pmraid-re-add*(1), *pmraid_fail*(3)

pmraid-replace(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-replace - rebuild a slot on another member

# SYNOPSIS

*pmraid replace* *--slot* _N_ *--with* _MEMBER_ [_OPTION_]... _VOLUME_

# DESCRIPTION

*replace* returns when the new member is whole. The old one may be failed, absent
or still at work. One that still works stays in use until then, on every level.

A member that the application's writable map shows is refused as busy: on a mirror
that is the _Primary_ in *pmraid-detail*(1), and on levels 0 and linear any
member. Stop the application, or have it unmap. You need not wait for the resync
that follows.

It warns at the start if the new member is less durable than the others. That is
often a sign that its file system is not mounted. It exits 1 if the volume has
lost data, in this rebuild or before; the member is replaced all the same.

# OPTIONS

*--slot* _N_
	From 0, as in *pmraid-detail*(1).

*--with* _MEMBER_
	A spare or another member. A file that does not exist is made, with the
	others' size, owner and mode.

*--force*
	Without it, a member that holds other data is refused, and so is one that
	only passes for persistent memory: see *pmraid-create*(1).

*--degraded*, *--rate* _SIZE_, *--timeout* _SECONDS_, *--json*
	See *pmraid*(1).

# JSON

*slot* (number), *path* (string)
	The new member.

*copied_bytes* (number)
	How much was copied to it.

# SEE ALSO

*pmraid*(1), *pmraid-re-add*(1), *pmraid-spare*(1), *pmraid_replace*(3)

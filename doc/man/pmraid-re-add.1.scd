pmraid-re-add(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-re-add - bring a failed member back, copying what it missed

# SYNOPSIS

*pmraid re-add* [*--member* _MEMBER_] [_OPTION_]... _VOLUME_

# DESCRIPTION

*re-add* brings back every failed member that is present, and says how much it
copied. It exits 1 if slots have failed and none of their members is found, or if
the volume has lost data.

An old copy of a member is taken too, and is rewritten in full. It needs
*--degraded* until its slot is recorded as failed.

A remote member seldom needs *re-add*: once it answers, any writer that is given
its URI brings it back. *re-add* then waits until it is up to date, or says why it
is refused.

# OPTIONS

*--member* _MEMBER_
	Bring back only this one.

*--force*
	Without it, a member that was written on its own meanwhile is refused.
	Those writes are lost.

*--degraded*, *--rate* _SIZE_, *--timeout* _SECONDS_, *--json*
	See *pmraid*(1).

# JSON

*readded* (array)
	An object for each member, with the fields of *pmraid-replace*(1).

# SEE ALSO

*pmraid*(1), *pmraid-replace*(1), *pmraid-recover*(1), *pmraid_readd*(3)

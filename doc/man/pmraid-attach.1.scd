pmraid-attach(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-attach - add a copy to a mirror

# SYNOPSIS

*pmraid attach* *--with* _MEMBER_ [_OPTION_]... _VOLUME_

# DESCRIPTION

*attach* gives a volume of level 1 a further slot, and returns when the copy there
is whole. The new member may be local or remote. From then on, name it with the
others wherever the volume is opened. Level 10 always has two copies, so it takes
no attach.

An attach that is interrupted resumes, as a rebuild does. If the new member is lost
first, its slot stays, as one that has failed: replace it, or detach it.

If the volume has several zones, the first with the fewest copies gets the member,
and the slots of later zones move up by one. So attach one member for each zone.

Without checksums, scrub first. The new copy is made from one of the others, and
where those differ it would vote with that one, right or wrong. So an attach is
refused while a scrub has left a mismatch.

It is also refused during a scrub or a grow, and while the zone has a failed slot. It
exits 1 if the volume has lost data; the copy is attached all the same.

# OPTIONS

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

*copies* (number)
	How many slots its zone has now.

*copied_bytes* (number)
	How much was copied to it.

# SEE ALSO

*pmraid*(1), *pmraid-detach*(1), *pmraid-grow*(1), *pmraid_attach*(3)

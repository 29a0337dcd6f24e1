pmraid-spare(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-spare - add, remove or list spares

# SYNOPSIS

*pmraid spare* [*--add* _MEMBER_ | *--remove* _MEMBER_] [_OPTION_]... _VOLUME_

# DESCRIPTION

A spare is a member that waits, and is rebuilt into the next slot that fails. *spare*
lists the spares, after adding or removing one. A volume has at most 8.

A spare must be named with the members wherever the volume is opened, or lie in their
directory. It cannot be remote, and does not take the slot of a remote member that the
application is trying to reconnect to. Where members differ in size, a spare takes only
the slots that it is large enough for. A file that is made for it fits them all.

# OPTIONS

*--add* _MEMBER_, *--force*
	Add a spare. These are as *--with* and *--force* in *pmraid-replace*(1), with
	the same warnings.

*--remove* _MEMBER_
	Remove a spare, and leave it blank.

*--degraded*, *--rate* _SIZE_, *--timeout* _SECONDS_, *--json*
	See *pmraid*(1).

# JSON

*spares* (array)
	As in *pmraid-detail*(1).

# SEE ALSO

*pmraid*(1), *pmraid-replace*(1), *pmraid_spare_add*(3)

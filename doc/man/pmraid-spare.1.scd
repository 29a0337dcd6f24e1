pmraid-spare(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-spare - add, remove or list spares

# SYNOPSIS

*pmraid spare* [*--add* _MEMBER_ | *--remove* _MEMBER_] [_OPTION_]... _VOLUME_

# DESCRIPTION

*spare* lists the spares that wait, after adding or removing one. A spare must be
among the members that the application opens, and cannot be remote. It does not
take the slot of a remote member whose return is awaited.

# OPTIONS

*--add* _MEMBER_, *--force*
	As *--with* and *--force* in *pmraid-replace*(1), with its warnings.

*--remove* _MEMBER_
	The spare is left blank.

*--degraded*, *--rate* _SIZE_, *--timeout* _SECONDS_, *--json*
	See *pmraid*(1).

# JSON

*spares* (array)
	As in *pmraid-detail*(1).

# SEE ALSO

*pmraid*(1), *pmraid-replace*(1), *pmraid_spare_add*(3)

pmraid-rename(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-rename - change a volume's name or UUID

# SYNOPSIS

*pmraid rename* [*--name* _NAME_ | *--no-name*] [*--new-uuid*] [_OPTION_]... _VOLUME_

# DESCRIPTION

*rename* changes what *name=* and *uuid=* find. It warns if another volume has the
new name.

Copies of a volume's members have its UUID, so an open that meets both takes them
for duplicates. Copy the members while nobody writes to the volume, and give only
the copies to *rename --new-uuid*. They are then a volume of their own.

A member that is away keeps the old name until it is re-added or wiped. After
*--new-uuid* it belongs to another volume, and cannot be re-added. So that option is
refused if _VOLUME_ names a file that would keep the old UUID.

# OPTIONS

*--name* _NAME_
	UTF-8 without control characters, at most 63 bytes.

*--no-name*
	Take the name away.

*--new-uuid*
	Give the volume a new, random UUID. This is refused while it has spares.
	Remove them, and add them again afterwards.

*--degraded*, *--timeout* _SECONDS_, *--json*
	See *pmraid*(1).

# JSON

*name*, *uuid*, *old_name*, *old_uuid* (string)
	A name is "" if there is none.

# SEE ALSO

*pmraid*(1), *pmraid-list*(1), *pmraid_rename*(3)

pmraid-wipe(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-wipe - make members blank, destroying their volume

# SYNOPSIS

*pmraid wipe* [*--force*] [*--yes*] [*--json*] _MEMBER_...

# DESCRIPTION

*wipe* erases members' metadata, so that they can be used again. That cannot be
undone, even by a rescue, but it is not a secure erase. It checks all members
before it changes any, and refuses a volume in use. The operands may also be a
_VOLUME_, as in *pmraid*(1).

# OPTIONS

*--force*
	Without it, a device or file that is neither a member nor blank is refused.

*--yes*
	Typed at a shell prompt, *wipe* asks first unless this is given. Run by a
	script it never asks.

*--json*
	See *pmraid*(1).

# JSON

An array with an object for each operand, whose field *wiped* is that operand.

# SEE ALSO

*pmraid*(1), *pmraid-create*(1), *pmraid_wipe*(3)

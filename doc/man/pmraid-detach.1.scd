pmraid-detach(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-detach - take a copy out of a mirror

# SYNOPSIS

*pmraid detach* *--slot* _N_ [_OPTION_]... _VOLUME_

# DESCRIPTION

*detach* drops a slot of a volume of level 1. The later slots move down by one, so
look at *pmraid-detail*(1) again before you detach another.

A zone keeps at least two slots. A working copy can go only if two others work. A
slot that has failed can go too, and so can one that is still being attached.

The member keeps its bytes, but is never taken for current again, and does not open
by itself: for a copy that does, use *pmraid-backup*(1). *pmraid-wipe*(1) frees it.

It is refused for the _Primary_ of a writable map, and during a scrub or a grow.
Without checksums, it is also refused for a working copy while a scrub has left a
mismatch.

# OPTIONS

*--slot* _N_
	From 0, as in *pmraid-detail*(1).

*--degraded*, *--timeout* _SECONDS_, *--json*
	See *pmraid*(1).

# JSON

*slot* (number), *path* (string)
	What was detached. The path is null if the member was not found.

*copies* (number)
	How many slots its zone has now.

# SEE ALSO

*pmraid*(1), *pmraid-attach*(1), *pmraid_detach*(3)

pmraid-scrub(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-scrub - check that copies and parity agree

# SYNOPSIS

*pmraid scrub* [*--repair* | *--cancel*] [_OPTION_]... _VOLUME_

# DESCRIPTION

*scrub* reads every member. It repairs poison, and a damaged one of a member's
two superblocks, even without *--repair*.

Where copies or parity disagree, level 6 and mirrors of three or more can prove
which member is _Wrong_. Otherwise the report names a _Suspect_ and whom it has
_Trusted_: a mirror's first copy, or the data rather than the parity.

# OPTIONS

*--repair*
	Rewrite the wrong or suspect member's blocks from the others.

*--cancel*
	End a scrub that is running, instead of starting one.

*--degraded*, *--rate* _SIZE_, *--timeout* _SECONDS_, *--json*
	See *pmraid*(1).

# JSON

*mismatched_bytes*, *repaired_bytes* (number)
	What disagreed, and what was rewritten.

*wrong_slots*, *suspect_slots*, *trusted_slots* (array)
	As above.

*damaged_superblock_slots*, *repaired_superblock_slots* (array)
	The members that had a damaged superblock, and those that have it no more.

*cancelled* (boolean)
	With *--cancel*, in place of those: whether a scrub was running.

# EXIT STATUS

*0*
	The volume is healthy, and any mismatch was repaired.

*1*
	It is degraded or rebuilding, a mismatch or a damaged superblock is left,
	or data is lost.

*2*
	It is unusable.

*4*
	The scrub was refused, or did not finish.

# SEE ALSO

*pmraid*(1), *pmraid-replace*(1), *pmraid_scrub*(3)

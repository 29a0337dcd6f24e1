pmraid-scrub(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-scrub - check that copies and parity agree

# SYNOPSIS

*pmraid scrub* [*--repair* [*--trust* _SLOTS_] | *--cancel*] [_OPTION_]... _VOLUME_

# DESCRIPTION

*scrub* reads every member, and reports each _mismatch_, where copies or parity
disagree. It repairs poison (media errors), and a damaged one of a member's two
superblocks, even without *--repair*.

At its end it records the time and the result in the superblocks, with a new
epoch. A mismatch that it leaves keeps *pmraid-status*(1) and *pmraid-detail*(1)
at exit status 1, until a later scrub ends with none. A scrub that is stopped, or
lacks a member, does not clear that status.

A resync that is due runs first, and the exit status is 4 if it fails. What the
application still has mapped for stores is read, so that poison is found, but its
copies may rightly differ. That much is reported as _Not compared_.

On a volume with checksums it verifies them too. That proves which member is
_Wrong_ on any level, also where no redundancy is left. If too many are wrong,
the range has _no good copy_, and is listed as lost, unless a member that is
away may still have it.

Where copies or parity disagree, level 6 and mirrors of three or more can prove
which member is _Wrong_. Otherwise the report names a _Suspect_ and whom it has
_Trusted_: a mirror's first copy, or the data rather than the parity.

That is a guess, and a repair that acts on one says _Guessed_: the members then
agree, but may all be wrong. Keep that report, as no later scrub can find the
place again.

# RANGES

Each _Range_ is a run of 4 KiB blocks, or of fragments that fail their checksums,
with one verdict. It starts with the bytes
of the volume that are in doubt: those that may have been read wrong, and after
a guess may still be. They can be given to *--offset* and *--length* of
*pmraid-read*(1).

Where the wrong member of a parity row is unknown, the range reaches over all
the row's data chunks, so it also has bytes that are sound. With page strips it
is whole pages. Where only parity is wrong, no data is in doubt.

The list ends at 1,024 ranges. The rest are counted and repaired all the same,
and _Unlisted_ gives one range of the volume that covers them.

# CHOOSING THE COPY

With *--trust*, a repair never guesses, and rewrites no trusted member for a
mismatch. What is proved wrong is repaired as usual. Where nothing is proved,
the other members are rewritten from the trusted ones.

Level 1
	Name the copy that is right.

Level 10
	Name the right copy of each pair that mismatches.

Levels 4, 5 and 6
	Name every member but the wrong one; on level 6, but one or two. Fewer are
	refused: to know that one member is right does not tell which other is
	wrong, even in a row where it holds the parity.

Each zone is settled on its own. Two kinds of range are left as they are, and
the exit status is then 1:

_unsettled_
	Its pair or zone has no trusted slot, or the trusted members disagree or
	cannot be read there. Trust others, or leave out *--trust* to guess.

_contested_
	The others prove a trusted member wrong. Leave out *--trust* to follow them.
	To keep that member's bytes, *pmraid-fail*(1) members that outvote it until
	they no longer can, scrub with *--trust* again, and *pmraid-re-add*(1) them.

Trust lasts for one scrub, which ends if a trusted member fails or is being
replaced. Trust has no say in a rebuild or in the repair of poison, where a
majority always wins. Nor does it overrule a checksum: a trusted member that fails
its own is _contested_, and a read still repairs it.

# OPTIONS

*--repair*
	Rewrite the wrong or suspect member's blocks from the others.

*--trust* _SLOTS_
	With *--repair*: the slots that you know to be right, such as *1* or *0,2*.
	Each must be active, and leave some member to be compared with. It is refused
	if the application that holds the volume has libpmraid 0.1.

*--cancel*
	End a scrub that is running, instead of starting one.

*--degraded*, *--rate* _SIZE_, *--timeout* _SECONDS_, *--json*
	See *pmraid*(1).

# JSON

*mismatched_bytes*, *repaired_bytes* (number)
	What disagreed, and what was rewritten.

*skipped_bytes* (number)
	What was not compared. It does not affect the exit status.

*wrong_slots*, *suspect_slots*, *trusted_slots* (array)
	As above.

*damaged_superblock_slots*, *repaired_superblock_slots* (array)
	The members that had a damaged superblock, and those that have it no more.

*guessed* (boolean)
	Whether anything was rewritten on a guess.

*guessed_bytes*, *chosen_bytes* (number)
	How much of *repaired_bytes* was a guess, and how much *--trust* decided.

*mismatches* (array)
	The ranges. It and *guessed_bytes* are null if the application that holds
	the volume has libpmraid 0.1. Each range has:

	*offset*, *len* (number)
		What is in doubt in the volume; null and 0 if nothing is.

	*member_offset*, *member_len* (number)
		Where the members disagree, from the start of their data.

	*slots*, *other_slots* (array)
		The members that are wrong or suspect, and the rest that were compared.

	*verdict* (string)
		*proved*, *guessed*, *chosen* or *checksum*. Later versions add words.

	*outcome* (string)
		*repaired*, *unrepaired*, *unsettled*, *contested* or *no-good-copy*.
		Later versions add words.

*unlisted* (object)
	Null unless the list was cut short. Then the *mismatched_bytes* that it
	lacks, and an *offset* and *len* that cover them in the volume.

*cancelled* (boolean)
	With *--cancel*, in place of those: whether a scrub was running.

# SYSTEMD

*pmraid-scrub@*_NAME_*.timer* scrubs the volume *name=*_NAME_ on the first of each
month, between 01:00 and 05:00, or after the next boot if the machine was off.

```
systemctl enable --now pmraid-scrub@db.timer
```

The report goes to the journal, and *pmraid-scrub@db.service* fails unless the
exit status is 0. It does not repair mismatches, since that may be a guess. With
no application running, the scrub holds the volume itself, and an application that
starts meanwhile is refused as busy.

To give options, or the volume in another way, set these with *systemctl edit
pmraid-scrub@db.service*. Both are split at spaces.

```
[Service]
Environment="OPTIONS=--rate 500M"
Environment="VOLUME=/dev/dax0.0 /dev/dax1.0"
```

# EXIT STATUS

*0*
	The volume is healthy, and any mismatch was repaired, even if on a guess.

*1*
	It is degraded or rebuilding, a mismatch or a damaged superblock is left,
	or data is lost.

*2*
	It is unusable.

*4*
	The scrub was refused, or did not finish.

# SEE ALSO

*pmraid*(1), *pmraid-status*(1), *pmraid-replace*(1), *pmraid_scrub*(3),
*systemd.timer*(5)

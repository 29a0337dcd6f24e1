pmraid-read(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-read - copy a volume to standard output

# SYNOPSIS

*pmraid read* [*--offset* _SIZE_] [*--length* _SIZE_] [_OPTION_]... _VOLUME_

# DESCRIPTION

*read* changes nothing on a clean volume, and recovers a crashed one first. It
refuses to send anything but plain text to a terminal. If the reader of a pipe
leaves early, *read* exits 1 without a message.

It warns of lost data, of a mismatch that a scrub has left, and of members that
fail meanwhile. It exits 1 if a member file that it relied on was cut short, since
zeros may have been read from it.

With checksums, a corrupt block is read from the other members. *read* names the
member, gives the command that repairs it, and still exits 0. At a block with no
good copy it stops and exits 1.

# OPTIONS

*--offset* _SIZE_
	Start at this byte of the volume instead of the first.

*--length* _SIZE_
	Stop after so many bytes instead of at the volume's end.

*--skip-lost*
	Open the volume however many members are absent, give zeros for what cannot be
	read, list those ranges and exit 1. The ranges are exact for bad blocks, and
	otherwise in units of 4 KiB, or of a fragment with page strips. A block that
	fails its checksum and has no good copy is skipped too.

	With page strips, ranges that repeat share a line, and the list is whole only
	when the read ends. "At offset 1024, 64 times at steps of 4096, and all that
	55 times at steps of 1310720" stands for the offsets 1024 + 4096 _i_ +
	1310720 _j_, for each _i_ from 0 to 63 and each _j_ from 0 to 54.

*--degraded*, *--timeout* _SECONDS_
	See *pmraid*(1).

# SEE ALSO

*pmraid*(1), *pmraid-write*(1), *pmraid_read*(3)

pmraid-read(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-read - copy a volume to standard output

# SYNOPSIS

*pmraid read* [*--offset* _SIZE_] [*--length* _SIZE_] [_OPTION_]... _VOLUME_

# DESCRIPTION

*read* changes nothing on a clean volume, and recovers a crashed one first. A
terminal gets plain text only. If the reader of a pipe leaves early, *read* exits
1 without a message.

It warns of lost data, and of members that fail meanwhile. It exits 1 if a member
file that it relied on was cut short, since zeros may have been read from it.

# OPTIONS

*--offset* _SIZE_
	Start at this byte of the volume instead of the first.

*--length* _SIZE_
	Stop after so many bytes instead of at the volume's end.

*--skip-lost*
	Open the volume however many members are absent, give zeros for what
	cannot be read, list those ranges and exit 1. They are exact for bad
	blocks, and otherwise in units of 4 KiB, or of a fragment with page strips.

*--degraded*, *--timeout* _SECONDS_
	See *pmraid*(1).

# SEE ALSO

*pmraid*(1), *pmraid-write*(1), *pmraid_read*(3)

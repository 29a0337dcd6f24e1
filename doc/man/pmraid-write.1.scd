pmraid-write(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-write - copy standard input to a volume

# SYNOPSIS

*pmraid write* [*--offset* _SIZE_] [*--fresh*] [*--degraded*] _VOLUME_

# DESCRIPTION

*write* stores standard input on the volume, and so also restores an image from
*pmraid-backup*(1). The input may not be a terminal, or a member of this volume. A
file that does not fit is refused before anything changes. A pipe is stored up to
the end of the volume; if more follows, *write* says how much it stored and exits
1.

On SIGINT, SIGTERM or SIGHUP it stores what it has read, closes the volume
cleanly, and ends by that signal.

With page strips, a crash leaves each aligned page that the input covers all old
or all new, unless *--fresh* is given. After a signal, or an error in reading the
input, *write* stops at the end of the last page that it has read in full, and
says how much it stored.

At the end it warns of members that failed meanwhile, of checksum errors in the
old bytes that it had to read, and of data that is still lost. It exits 1 after a
*range-in-doubt* event: see *pmraid-monitor*(1).

# OPTIONS

*--offset* _SIZE_
	Start at this byte of the volume instead of the first.

*--fresh*
	Faster on parity, but a crash then leaves the range being written
	unspecified rather than old or new.

*--degraded*, *--timeout* _SECONDS_
	See *pmraid*(1).

# SEE ALSO

*pmraid*(1), *pmraid-read*(1), *pmraid_write*(3)

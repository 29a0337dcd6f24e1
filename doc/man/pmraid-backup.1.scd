pmraid-backup(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-backup - write an image of one instant to a new file

# SYNOPSIS

*pmraid backup* *--to* _FILE_ [*--rate* _SIZE_] [_OPTION_]... _VOLUME_

# DESCRIPTION

*backup* writes the volume's bytes, and nothing else, as they are at one instant
near its end. It works on every level, also while an application writes to the
volume. To restore the image, run *pmraid write* _VOLUME_ < _FILE_ on any volume
that is at least as large.

The application reads the volume, and *backup* writes the file with its own
rights. What is written meanwhile is copied again, and the application's writes
are slowed if that does not catch up. At the end its reads and writes wait while
the last few MiB are read.

A volume that nobody holds is not changed, unless it needs recovery. No
application can open it for writing until *backup* has ended.

_FILE_ appears only when it is whole and durable, with mode 0600. A backup that
fails or is killed leaves no file, and the application goes on at full speed. On
a file system that has no nameless files, such as NFS, a kill leaves one called
*partial-backup-*_NUMBER_, which can be removed.

It fails if the application has a writable map, if another backup of it is
running, if the volume grows or is closed meanwhile, or if the application has
libpmraid 0.1.

# OPTIONS

*--to* _FILE_
	The image. It must not exist, and its file system must have room for all of
	the volume.

*--rate* _SIZE_
	Write at most so much a second; 0, the default, is no limit. An application
	that changes bytes at more than half that rate is slowed.

*--skip-lost*
	Give zeros for bytes that have no copy left, list up to 1,024 such ranges,
	and exit 1. Without it they fail the backup.

*--json*
	Report *path*, the volume's *uuid*, the instant's *time*, *size_bytes*,
	*copied_bytes* with what was copied again, the longest *pause_ns*,
	*slowed_ns*, *lost_bytes*, the *lost* ranges, the *unrepaired_bytes* that a
	scrub has left mismatched, and whether the volume was *live*.

*--degraded*, *--timeout* _SECONDS_
	See *pmraid*(1).

# EXIT STATUS

0 if the image is whole. 1 if there is none, or if it has zeros for lost bytes.

# SEE ALSO

*pmraid*(1), *pmraid-write*(1), *pmraid-read*(1), *pmraid_backup*(3)

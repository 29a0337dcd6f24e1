pmraid-grow(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-grow - make a volume larger

# SYNOPSIS

*pmraid grow* [*--add* _MEMBER_]... [*--size* _SIZE_] [_OPTION_]... _VOLUME_

# DESCRIPTION

*grow* returns when the new space can be used. It lies at the volume's end, and
reads as zeros. No byte moves, and a volume cannot shrink again.

Without *--add* it uses the room on members that have become larger, or have been
replaced by larger ones. That includes a margin left by *pmraid create --limit*.
Only the last zone can lengthen, as far as its smallest member allows, and only
while all of its members work. An application sees a remote member's new size
once it has connected again. A spare that would be too small afterwards must be
removed first.

With *--add* it appends a zone of new members, with the volume's level, chunk size
and features. That takes as many members as a new volume would, and need not be as
many as the other zones have. From then on the volume does not open without them.
A spare serves the new zone only if it is as large as that zone's members.

An application that holds the volume goes on working, and gets the event *grown*.
Its reads and writes pause while the new size is recorded. With checksums, the
table may have to move behind the data. Reads and writes then also pause while the
table is compared with its copy.

*Before growing a volume that holds a SQLite database, upgrade the VFS.* That of
libpmraid 0.1 would not find a journal that it had left before the grow, and so
could lose commits.

After a kill, a power cut or the loss of a member on the way, the volume has its
old size or the new. A grow that was cut short does not resume: run it again.
But if an application holds the volume, the grow is its work, and goes on when
this command is interrupted or killed. *pmraid status* then shows it.

Files that a grow has enlarged stay large. After a kill, new files that it has
made stay too, and the next grow takes them without *--force*.

# OPTIONS

*--add* _MEMBER_
	Give it once for each new member. A file that does not exist is made, with the
	owner and mode of the last zone's files.

*--size* _SIZE_
	The size of each member, metadata included, and not that of the volume. Files
	of the last zone are enlarged to it. With *--add* it is the size of the files
	that are made, by default that of the last zone's members, and the most that
	is used of new members that exist.

*--force*
	Without it, a member that holds other data is refused, and so is one that
	only passes for persistent memory: see *pmraid-create*(1).

*--degraded*, *--rate* _SIZE_, *--timeout* _SECONDS_, *--json*
	See *pmraid*(1). Members are zeroed one after another.

# JSON

*old_size_bytes*, *size_bytes* (number)
	The volume's size before and after.

*added_slots* (array)
	The new members' slots.

# SEE ALSO

*pmraid*(1), *pmraid-attach*(1), *pmraid-replace*(1), *pmraid_grow*(3)

nbdkit-pmraid-plugin(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

nbdkit-pmraid-plugin - serve a libpmraid volume over NBD

# SYNOPSIS

*nbdkit* [_options_] *pmraid* [*volume=*]_VOLUME_... [*readonly=*_BOOL_] [*degraded=*_BOOL_] [*atomic=blocks*|_BOOL_] [*timeout=*_SECONDS_]

# DESCRIPTION

This plugin for *nbdkit*(1) makes a volume a disk, for file systems, virtual
machines and programs that cannot link libpmraid. Each request crosses a socket,
so it is much slower than the library, and there is no DAX. For a block device
on the same machine, *pmraid-ublk*(1) is faster, if the kernel has ublk.

A write is durable when it is acknowledged, with or without FUA or a flush.
Requests run in parallel, on any number of connections, and may have any
alignment. The chunks and rows of one request are read or written as a batch.
Zeroing is supported. Trimming and fast zeroing are not offered, since a volume
has no holes. The preferred block size is 4 KiB, or the page size of a volume
with page strips if that is larger.

The server holds the volume from its start to its exit, and recovers it first
if its last writer crashed. A volume that does not open gives the reason and
exit status 1 before nbdkit goes into the background or starts the command of
*--run*. While a writing server runs, *pmraid detail*, *fail*, *replace*,
*scrub* and the other repair commands of *pmraid*(1) act through it.

# PARAMETERS

\[*volume=*]_VOLUME_
	A directory that holds the members, *name=*_NAME_ or *uuid=*_UUID_; or
	one member, with the parameter repeated for each. Paths may be relative.
	A remote member is its URI. *volume=* is needed only before a path that
	contains "=".

*readonly=true*
	Open the volume for reading, as nbdkit's *-r* does too. That needs no
	write access to the members, and admits other readers but no writer.
	After a crash, run *pmraid recover* first.

*degraded=true*
	Go on without members that are absent but not yet recorded as failed.
	The first write records them.

*atomic=blocks*
	After a crash, each aligned 4 KiB block of a write or a zeroing is all old or
	all new, on any volume. Requests may have any length and alignment, and their
	blocks land in any order. Without *atomic*, only each aligned 8 bytes are old
	or new; with page strips, so is each whole page that a request covers.

	It costs nothing for whole pages on a volume made with *--page-size 4K* or
	more: see *pmraid-create*(1). All other writes go through the atomic log,
	and so are stored twice.

*atomic=true*
	After a crash, each write request is all old or all new. The server declares
	256 KiB as its largest request, and refuses a longer write with EINVAL,
	which stops clients that ignore the limit. Zeroing is not atomic, and nor
	is a write that the client splits into several requests.

*timeout=*_SECONDS_
	For remote members: as *--timeout* in *pmraid*(1).

# DIAGNOSTICS

A parameter's name without its value, such as a bare *readonly*, is refused. At
the start it warns of lost data, of a path that is no member, and of a parameter
that cannot apply or is given twice, in which case the last counts.

The events of *pmraid-monitor*(1) that are bad news are logged as errors: to
standard error, or to syslog in the background. With *-v*, the start and end of
each rebuild and scrub are logged too.

With checksums, every read is verified. A corrupt block is served from the other
members and, unless the server is read-only, repaired. Each *checksum-error* and
*member-unreliable* is logged with the member's path.

A client gets EIO for bytes that cannot be recovered, and for writes once more
members are lost than the level tolerates. It gets ENOSPC for a write that needs
space on a member's full file system, and can repeat it once there is room.

# EXAMPLES

Copy a disk image to the volume called db:

```
nbdkit -U - pmraid name=db --run 'nbdcopy disk.img "$uri"'
```

Put a file system on it; XFS needs more than 300 MB:

```
nbdkit -U /run/db.sock -P /run/db.pid pmraid name=db
modprobe nbd
nbd-client -unix /run/db.sock /dev/nbd0 -block-size 4096 -connections 4
mkfs.xfs /dev/nbd0
mount /dev/nbd0 /mnt
```

Replace a member meanwhile, and later stop:

```
pmraid replace --slot 1 --with /dev/dax3.0 name=db
umount /mnt
nbd-client -d /dev/nbd0
kill "$(cat /run/db.pid)"
rm /run/db.sock /run/db.pid
```

nbdkit leaves its socket behind, and does not start while that exists.

# NOTES

Without *-U* or *-i*, nbdkit listens on every network interface, and lets anyone
write.

Do not swap to a volume that is served from the same machine: the server may
need memory to free memory.

With nbdkit's *-u*, the members must be open to that user as well.

# FILES

_LIBDIR_/nbdkit/plugins/nbdkit-pmraid-plugin.so
	If libpmraid was installed under another prefix than nbdkit, give this
	path in place of *pmraid*.

# SEE ALSO

*pmraid*(1), *pmraid-ublk*(1), *nbdkit*(1), *nbdcopy*(1), *nbd-client*(8)

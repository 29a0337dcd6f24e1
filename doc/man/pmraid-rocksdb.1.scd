pmraid-rocksdb(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-rocksdb - manage the files that RocksDB keeps on a volume

# SYNOPSIS

*pmraid-rocksdb* _COMMAND_ _URI_ [_OPERAND_]...

# DESCRIPTION

The library libpmraid-rocksdb keeps RocksDB's files on a volume, where no
ordinary command can reach them. *pmraid-rocksdb* lists, copies, renames and
deletes them. No other program may be writing to the volume.

*ls*, *df* and *get* only read, so after a crash they need *pmraid-recover*(1)
first. *put* and *mkdir* format a volume that is empty. Each change is durable
when the command ends.

_URI_ is *pmraid://*_VOLUME_[*?*_PARAMETER_[*&*_PARAMETER_]...]. _VOLUME_ is a
directory of members, *name=*_NAME_, *uuid=*_UUID_, or members with commas
between them. In it, write ? as %3F and % as %25. A _PATH_ is on the volume, and
starts at its root.

# COMMANDS

*ls* _URI_ [_PATH_]
	List files and directories at every depth: the length in bytes, the number
	of links, the time of the last change, and the path.

*df* _URI_
	Show the volume's size, and the bytes that are in files, in metadata and
	free.

*get* _URI_ _PATH_ _COPY_
	Copy a file or directory out to _COPY_, which must not exist. A file that
	cannot be read is named and left out, and the exit status is 1. The copy is
	called _COPY_.partial until it has ended. Any other failure removes that.

*put* _URI_ _SOURCE_ _PATH_
	Copy a file or directory in to _PATH_, which must not exist. The copy is
	called _PATH_.partial until it is whole. A failure removes that. Symbolic
	links in a directory are refused.

*mkdir* _URI_ _PATH_
	Make a directory.

*mv* _URI_ _PATH_ _NEW_
	Rename a file or directory to _NEW_, which must not exist.

*rm* _URI_ _PATH_
	Delete a file. This works on a full volume.

*rmtree* _URI_ _PATH_
	Delete a directory and all that it holds, one file at a time.

Copies keep neither times nor hard links.

# OPTIONS

*--help*
	List the commands.

*--version*
	Print the version.

# PARAMETERS

*degraded=1*
	Go on without members that are absent.

*prefault=1*
	Fill the page tables at the open.

*readonly=1*
	Refuse any change.

*salvage=1*
	Read a file system whose metadata is damaged, without the files that the
	damage has hit. A directory that has lost its place is /lost-_NUMBER_. If
	files may be missing, it says so, and the exit status is 1.

*timeout=*_SECONDS_
	How long to wait for a remote member; 5 by default.

# SIGNALS

On SIGINT (Ctrl-C), SIGTERM or SIGHUP, *get* and *put* remove their unfinished
copy, and *rmtree* stops before its next file. The command closes the volume,
and then dies of the signal. A command that writes first finishes opening the
volume, which reads all of an empty one.

SIGKILL or a power cut leaves the .partial copy, for you to remove. After a
command that writes, it also leaves the volume to be recovered.

# EXIT STATUS

0 for success, 1 for a failure, and 64 for bad usage.

# EXAMPLES

Move a database onto a volume, and read it with RocksDB's own tool:

```
pmraid-rocksdb put pmraid://name=db /srv/orders /orders
LD_PRELOAD=libpmraid-rocksdb.so.0 \\
    ldb --fs_uri=pmraid://name=db --db=/orders scan
```

# SEE ALSO

*pmraid*(1), *pmraid-create*(1), *pmraid-grow*(1)

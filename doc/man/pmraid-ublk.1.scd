pmraid-ublk(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-ublk - make a libpmraid volume a block device

# SYNOPSIS

*pmraid-ublk* [_OPTION_]... _VOLUME_

# DESCRIPTION

*pmraid-ublk* makes a volume a disk, for file systems, device-mapper and programs
that cannot link libpmraid. It opens the _VOLUME_, which is as in *pmraid*(1),
and recovers it if its last writer crashed. Once the device is usable it prints
its name, such as /dev/ublkb0, and closes standard output. It stays in the
foreground until it is stopped, and then removes the device.

It needs root, io_uring, and the module ublk_drv, which Debian has in Linux 6.12
but not in 6.1. If one is missing it says which, and leaves the volume
untouched. *nbdkit-pmraid-plugin*(1) needs none of them, and is slower. Neither
offers DAX.

Each CPU has a queue of 64 requests, and a thread that is bound to it. The
requests that a thread finds waiting are read or written as one batch. A write is
durable when it completes, so the device declares no write cache. After a crash
each aligned 8 bytes of a write in flight are old or new. With page strips, so is
each whole page that the write covers.

While a writing server runs, *pmraid detail*, *fail*, *replace*, *scrub* and the
other repair commands of *pmraid*(1) act through it. They refuse a new member that
lies on the ublk device itself, where each write would wait for itself. They can
detect that through partitions, device-mapper, md and loop devices, but not
through btrfs, overlayfs, FUSE, a network or another ublk device.

# OPTIONS

*--readonly*
	Make a read-only device. That admits other readers but no writer. After a
	crash, run *pmraid recover* first.

*--degraded*
	Go on without members that are absent but not yet recorded as failed.
	The first write records them.

*--atomic* *blocks*
	After a crash, each aligned 4 KiB block of a write or a zeroing is all old
	or all new. The logical block is then 4 KiB, so that the kernel never splits
	one.

	It costs nothing for whole pages on a volume made with *--page-size 4K* or
	more: see *pmraid-create*(1). All other writes go through the atomic log,
	and so are stored twice.

*--block-size* _SIZE_
	The logical block: 512, which is the default without *--atomic*, or 4K. A
	partition table can be read only with the size that it was made with, and a
	file system only if its own blocks are no smaller.

*--discard*
	Accept discards, and store zeros for them. A volume has no holes, so that
	frees nothing, and makes *mkfs* and *fstrim*(8) write all the free space. It
	does erase deleted data, and heal lost ranges that no file uses. Requests
	to write zeros are always accepted.

*--queues* _N_
	Use fewer queues than there are CPUs. Each has a thread, and up to 32 MiB of
	buffers, which take memory only as far as requests have used them.

*--timeout* _SECONDS_
	For remote members: as in *pmraid*(1).

# SIZES

The physical block is 4 KiB, and the longest request 512 KiB. The minimum and
optimal sizes, which *mkfs* reads, are:

- with page strips, the page, if that is above 4 KiB;
- on other parity, the chunk and the row, if the row is a power of two, at most
  512 KiB, and the same in all zones;
- otherwise 4 KiB.

After *pmraid-grow*(1), the device grows within a second or so on Linux 6.16 and
later. On older kernels it keeps its size until the server is started again, and
the log says so.

# STOPPING

SIGTERM, SIGINT and SIGHUP stop the server, but SIGHUP not under *nohup*(1).
Unmount first. If the device is still in use the server warns, and does not wait:
the kernel writes back what a file system directly on it has cached, and the
device goes. From then on that file system gives errors, until it is unmounted.

If the server is killed, the device goes at once, and requests fail with EIO.
For a file system that is like a power cut: all that was synced is kept. Unmount
it, start a server, and mount it again. A killed server leaves /dev/ublkc_N_
behind, which the next *pmraid-ublk* deletes, whatever its volume. The devices
of other programs are never deleted.

# STABLE NAMES

The kernel gives each device the lowest free number. udev adds these links, with
*-part*_N_ for partitions, and those for a file system's UUID and label:

```
/dev/disk/by-id/pmraid-name-NAME
/dev/disk/by-id/pmraid-uuid-UUID
```

They are the volume's name and UUID when the server started. In a name, a slash
and the like are written in hexadecimal: a space is \\x20.

# SYSTEMD

*pmraid-ublk@*_NAME_*.service* loads the module and serves the volume of that name.
It has started once the device is usable. This line in /etc/fstab starts it at
boot, and stops it only after the unmount:

```
/dev/disk/by-id/pmraid-name-db /srv/db xfs x-systemd.requires=pmraid-ublk@db.service 0 0
```

Give it options, or another _VOLUME_, with *systemctl edit pmraid-ublk@db*.
Members that are files also need their mount:

```
[Unit]
RequiresMountsFor=/mnt/pmem0 /mnt/pmem1
[Service]
Environment="OPTIONS=--atomic blocks --degraded"
```

# DIAGNOSTICS

The events of *pmraid-monitor*(1) go to standard error. So do failed requests, in
at most one line a second. At the start it warns of a degraded volume, of lost
data, of an operand that is no member, and of an option that cannot apply.

A request gets EIO for bytes that cannot be recovered. So does every write, once
more members are lost than the level tolerates. A request gets ENOSPC if it needs
space on a member's full file system, or would split a lost range when the volume
already lists 1,024 of them. One that fails does not fail the rest of its batch.

# EXIT STATUS

*0*
	It was stopped, or another program removed the device.

*1*
	Failure, such as no ublk, or a volume that does not open.

*64*
	Bad usage.

# EXAMPLES

Put a file system on the volume called db, replace a member under it, and stop:

```
modprobe ublk_drv
read -r device < <(pmraid-ublk name=db); server=$!
mkfs.ext4 "$device"
mount "$device" /mnt
pmraid replace --slot 1 --with /dev/dax3.0 name=db
umount /mnt
kill "$server"
```

Make it the write-back cache of a slow disk, with 64 MiB for dm-cache's metadata:

```
dmsetup create meta --table "0 131072 linear $device 0"
dmsetup create fast --table \\
	"0 $(($(blockdev --getsz "$device") - 131072)) linear $device 131072"
dmsetup create cached --table "0 $(blockdev --getsz /dev/sdb) cache \\
	/dev/mapper/meta /dev/mapper/fast /dev/sdb 128 1 writeback smq 0"
```

# NOTES

The server is exempt from the OOM killer, and when it needs memory it does not
wait for writes to free some. Still, do not swap to the device: the server's own
memory could end up there.

Whatever uses the device waits while the server is suspended, as by Ctrl-Z.

# FILES

/run/pmraid-ublk
	Which volume each device is, for udev's 61-pmraid-ublk.rules.

# SEE ALSO

*pmraid*(1), *nbdkit-pmraid-plugin*(1), *dmsetup*(8), *systemd.mount*(5)

pmraid(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid - manage software RAID on persistent memory

# SYNOPSIS

*pmraid* _COMMAND_ [_OPTION_]... [_OPERAND_]...

# DESCRIPTION

*pmraid* makes, describes and repairs the volumes that programs use through
*libpmraid*(7). A _volume_ is one range of bytes, kept on several devices or files,
its _members_. Each member has a _slot_, numbered from 0. A _zone_ is a part of the
volume with members of its own; most volumes have one. There is nothing to assemble
or stop: a volume runs while an application has it open, and so _holds_ it.

Options go anywhere, as *--opt* _x_ or *--opt=*_x_, and *--* ends them.

Reports go to standard output; errors, warnings and progress go to standard
error. The progress bar appears only on a terminal, after a quarter of a second.

# COMMANDS

Making and destroying a volume
	*pmraid-create*(1), *pmraid-wipe*(1)

Changing its size, its number of copies or its name
	*pmraid-grow*(1), *pmraid-attach*(1), *pmraid-detach*(1), *pmraid-rename*(1)

Copying data
	*pmraid-write*(1), *pmraid-read*(1), *pmraid-backup*(1)

Looking, without changing anything
	*pmraid-status*(1), *pmraid-detail*(1), *pmraid-examine*(1),
	*pmraid-list*(1), *pmraid-namespaces*(1), *pmraid-monitor*(1)

After a crash, a split brain or the loss of a host
	*pmraid-recover*(1), *pmraid-takeover*(1)

Repair
	*pmraid-fail*(1), *pmraid-replace*(1), *pmraid-re-add*(1),
	*pmraid-spare*(1), *pmraid-scrub*(1)

# OPERANDS

_MEMBER_
	A devdax device, a namespace or a file. On levels 1 and 10 it may be remote:
	an NBD export, as *nbd://*_HOST_[*:*_PORT_][*/*_EXPORT_] or
	*nbd+unix:///*[_EXPORT_]*?socket=*_PATH_, or with *nbds* for TLS; or what a
	*pmraid-target*(1) serves, as *rdma://*_ADDRESS_*:*_PORT_*?key-file=*_FILE_.
	Quote a URI that has a ? or &.

_VOLUME_
	Its members in any order, a directory that holds them, *name=*_NAME_ or
	*uuid=*_UUID_. A name or UUID is looked for where *pmraid-list*(1) looks by
	default: on dax devices and DAX mounts. Remote members are never looked for:
	add their URIs. Members or a directory that are given beside a name or UUID
	must be of that volume, and may lie anywhere.

_SIZE_
	65536, 64k, 64K, 64KB, 64KiB and "64 K" are the same: K, M, G, T, P and E
	are always powers of 1,024. Fractions take a point, as in 1.5G, and must
	come to whole bytes, except for the size of a new member, which rounds
	down. Commas, negative sizes and sizes of 8 EiB or more are refused.

# MISTYPED OPERANDS

An operand in a _VOLUME_ that is no member draws only a warning, since it may name
one that is absent or has been replaced. But an operand that was clearly meant as
something else is refused as bad usage:

- An option without its dashes, as in *scrub cancel*; _KEY_*=*_VALUE_; or a word
  with pasted quotes, pasted spaces or a carriage return. These draw only the
  warning if the volume is given as a list of members and a slot is empty.
- A number, a UUID, a misspelt option, or a word such as *stop* or *name*. These
  draw only the warning if the volume is given as a list of members, or a slot is
  empty.
- A word before *--* that starts with a typographic dash, unless there is such a
  file.
- *no*, *false* or *off* after an option that takes no value, unless there is such
  a file.

Nor is a new member's file made if its name starts with such a dash, *name=* or
*uuid=*, is an option's name or *missing*, or has been spoilt by pasting. Write
*./*_WORD_ to mean the file.

An option that cannot apply, such as *--timeout* with no remote member, draws a
warning. One that only permits something, such as *--degraded*, does not.

# COMMON OPTIONS

Every command takes the first two. Its page says which of the others it takes.

*-h*, *--help*
	Show a summary of the options, with examples.

*-V*, *--version*
	Show the version.

*--degraded*
	Go on without a member that is absent, but not yet recorded as failed. The
	first write or repair records it as failed, and the option is then no longer
	needed.

*--rate* _SIZE_
	Limit a rebuild, grow, resync or scrub to so many bytes a second on each
	member; 0 is no limit. An application gets its old limit back when the command
	ends, unless SIGKILL ends it. The unit may end in /s. A number below 1M with
	no unit draws a warning.

*--timeout* _SECONDS_
	How long a remote member's server may leave a request unanswered, before the
	member is failed or, at the start, taken to be absent. Write 2, 0.5, 2s or
	500ms, from 1ms to a day. The default is 5 seconds, which *examine* and *wipe*
	always use. An application that holds the volume keeps its own timeout, and a
	repair command warns of that.

*--json*
	Print JSON instead of text.

# REPAIR

The repair commands, and those that change a volume's size, copies or name, work
the same on a volume that an application holds: they ask it to do the work, beside
its reads and writes. So does *backup*. But *recover*, *read*, *write* and *wipe*
are refused while an application has it open for writing.

When a spare takes a slot, the command waits for that rebuild, unless an
application holds the volume and no *--rate* is given.

After an application has mapped a mirror for stores, its copies must be made equal
again: a _resync_. A rebuild runs before the resync, and a scrub after it. Only
*recover* and *scrub* wait for a resync; the others say how much of it is left.

Each repair command, and *recover*, reports any data that the volume has lost.
*replace*, *re-add* and *scrub* then exit 1; the others do so if they waited for a
rebuild that may have lost it.

A command that holds the volume itself ends with a warning for each member that
failed meanwhile, each spare that was dropped, and each full file system.

On SIGINT, SIGTERM or SIGHUP a scrub is cancelled. A rebuild goes on in the
application, or with none, resumes when the volume is next opened for writing:
*recover* will do, or the same *replace* again.

# JSON

A field is always present and keeps its type, except that it is null when
unknown. Sizes and offsets are numbers of bytes. The output is valid UTF-8: a
byte of a path that is not becomes U+FFFD. Text reports show such bytes, and
control characters, as \\xNN.

*recover*, the repair commands, *grow*, *attach*, *detach* and *rename* print one
object. Beside the fields on the command's page it has the volume's *state*
afterwards, *live*, *lost_bytes*, *lost*, *remedy* and *resync_bytes*, as in
*pmraid-detail*(1).

# EXIT STATUS

*pmraid-status*(1), *pmraid-detail*(1) and *pmraid-scrub*(1) have their own, but
share 64.

*0*
	Success.

*1*
	Failure, such as a member that is too small or in the wrong mode.

*64*
	Bad usage, such as too few members for the level.

# SEE ALSO

*pmraid-bench*(1), *pmraid-rocksdb*(1), *pmraid-target*(1), *pmraid-ublk*(1),
*nbdkit-pmraid-plugin*(1), *libpmraid*(7), *ndctl*(1), *mdadm*(8)

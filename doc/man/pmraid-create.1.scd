pmraid-create(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-create - make a volume

# SYNOPSIS

*pmraid-create* *--level* _LEVEL_ [_OPTION_]... _MEMBER_...++
*pmraid create* *--level* _LEVEL_ [_OPTION_]... _MEMBER_...

# DESCRIPTION

*create* makes a volume of the given members, each of at least 32 MiB, and erases
them. The new volume reads as zeros. A refusal changes nothing. After SIGINT or
SIGTERM there is no volume and no new file, but members that existed may be partly
erased.

The members are allocated and zeroed at once, each by a thread on its own NUMA
node.

The report and its warnings are those of *pmraid-detail*(1). It also names a
better placement, if there is one, and its cost.

# OPTIONS

*--level* _LEVEL_
	*0* (*stripe*), *linear*, *1* (*mirror*), *4*, *5*, *6* or *10*; also
	*raid5*, *RAID-5* and so on. There is no default.

*--placement* _PLACEMENT_
	*as-given*, the default, fills the slots in the order of the operands.
	*per-node* makes a zone for each NUMA node. *across-nodes* puts
	neighbouring slots on different nodes. If no member's node is known,
	*per-node* is ignored with a warning, and *across-nodes* is refused.

*--chunk* _SIZE_
	A power of two from 4K to 1G. The default is 64K on parity, and 2M or more
	on levels 0 and 10. Page strips may get a larger one. Levels 1 and linear
	have no chunk, and ignore it with a warning.

*--page-size* _SIZE_
	Choose page strips in place of md's layout: see below. A power of two from
	512 to 64K, on levels 4, 5 and 6. It cannot be changed later.

*--checksums*
	Keep checksums and verify every read: see below. On levels 1, 4, 5, 6 and 10.
	It cannot be changed later.

*--size* _SIZE_
	Members that do not exist are made as files of this size, at least 32M.
	One that exists keeps its size, with a warning, and a remote member has
	the size of its export.

*--limit* _SIZE_
	Keep the metadata and the data within the first _SIZE_ bytes of each member,
	at least 32M, so that a replacement of _SIZE_ bytes fits. The report gives
	what a replacement needs, which is rounded down to 2M, or to a larger chunk
	or device alignment, and the margin that is left. A member that is no larger
	than the limit gets no margin from it, with a warning.

	The margin is erased too, and is not free for other uses. The limit is not
	recorded, so a later *pmraid grow* can take the margin.

*--name* _NAME_
	For *name=*_NAME_: up to 63 bytes of UTF-8, without control characters. If
	a search already finds a volume of that name, a warning says which.

*--force*
	Without it, a member that holds data is refused. So is one that only passes
	for persistent memory: devdax on virtio-pmem, an unarmed NVDIMM, or a region
	that the firmware declares volatile.

*--dry-run*
	Make every check and print the report, but no volume.

*--timeout* _SECONDS_, *--json*
	See *pmraid*(1).

# EMPTY SLOTS

The word *missing* in place of a _MEMBER_ leaves that slot empty. Write
*./missing* for a file. A near miss, such as *Missing*, is refused unless there
is such a file.

Enough members must be given to hold the data: one on level 1, one of each pair on
level 10, all but one on levels 4 and 5, and all but two on level 6. Levels 0 and
linear need them all.

The volume is degraded, and the slot shows as failed. No command needs
*--degraded* for it. *pmraid-replace*(1) or a spare fills it, and the report says
how large that member must be.

With *--placement per-node*, an empty slot counts as on the node of the member
named before it, or else of the first. *across-nodes* refuses it: name the members
in the order that you want.

# PAGE STRIPS

With *--page-size*, each aligned page is cut into one _fragment_ for each data
member, and has parity of its own. Writing a page then reads nothing, and a crash
leaves it all old or all new. Give the size that the application writes. Any other
offset and length still works, more slowly. The volume cannot be mapped, and
libpmraid 0.1 refuses it.

A fragment is rounded up to 64 bytes, and must fit a chunk. That rounding, and
the unused end of each row, are the _padding_, whose cost is in the report.

The members _fit_ the page if there is no padding, and fragments are multiples
of the 256 bytes that Optane writes at once. That takes 2, 4, 8, 16 or 32 data
members, and at least 256 bytes of the page for each. So 4K pages fit 3, 5, 9 or
17 members on levels 4 and 5, and one more on level 6. For each zone that does
not fit, the report names the nearest member counts that do, and a larger page
if one fits the members given.

*create* warns if a zone's padding is over 5%, if its fragments are not multiples
of 256 bytes, and if its members are on several NUMA nodes, since every page
then touches all of them.

# CHECKSUMS

With *--checksums*, each member has a table with 8 bytes for each of its 4 KiB
blocks, or for each fragment of page strips. A block that fails its checksum is
read from the other members, and repaired if the volume is open for writing.
With no good copy, reading it fails until it is written again.

The report gives the table's size, and what it costs in capacity: a small one fits
beside the other metadata. A request for part of a block has to read the whole
block. The volume can be mapped only read-only, and loads are not verified.
libpmraid 0.1 refuses it.

Levels 0 and linear refuse the option. They have no write log to keep bytes and
their checksum together in a crash, and no copy to repair from.

# JSON

The object of *pmraid-detail*(1), in which *uuid* and *created* are null in a dry
run. It adds:

*dry_run* (boolean)
	Whether *--dry-run* was given.

*checksum_cost_bytes* (number)
	How much more the volume would hold without checksums.

*limit_bytes* (number)
	The *--limit*, or null.

*replacement_bytes* (number)
	The size of the smallest member that fits every slot.

*margin_bytes* (number)
	The least that any member has unused at its end.

*empty_slots* (array)
	The slots that were left *missing*.

*better_placement* (object)
	Null, or *placement*, *local_read_percent*, *local_write_percent*,
	*size_bytes* and *tolerates*.

*better_fit* (array)
	An entry for each zone whose members do not fit the page: *zone*; the
	nearest counts that would, *fewer_members* and *more_members*; and the
	smallest *page_bytes* that would fit these members. The last two are null if
	there is none.

# EXAMPLES

Level 6 on four files of 64 MiB:

```
mkdir /dev/shm/trial
pmraid-create --level 6 --size 64M /dev/shm/trial/{a,b,c,d}
```

A mirror whose second copy comes later, and may be a little smaller:

```
mkdir /dev/shm/half
pmraid-create --level 1 --size 64M --limit 60M /dev/shm/half/a missing
pmraid replace --slot 1 --with /dev/shm/half/b /dev/shm/half
```

What level 5 would hold as page strips for a database with 8 KiB pages:

```
pmraid-create --level 5 --page-size 8K --dry-run /dev/dax{0,1,2,3,4}.0
```

# SEE ALSO

*pmraid*(1), *pmraid-namespaces*(1), *pmraid-wipe*(1), *pmraid_create*(3)

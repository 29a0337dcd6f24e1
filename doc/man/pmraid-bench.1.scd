pmraid-bench(1)

; SPDX-License-Identifier: BSD-3-Clause

# NAME

pmraid-bench - measure libpmraid beside a peer

# SYNOPSIS

*pmraid-bench* [_OPTION_]... [_MEMBER_]...++
*pmraid-bench* *--targets* | *--latency* [_OPTION_]... [_MEMBER_]...++
*pmraid-bench* *--scale* | *--recovery* | *--backup* | *--grow* | *--sqlite* | *--rocksdb* | *--remote* [_OPTION_]...

# DESCRIPTION

*pmraid-bench* gives each speed as a ratio to a peer that ran the same requests
in the same run, so that a busy machine weighs on both. *--help* describes the
method and the peers.

By default it works on files of its own. *A named member is overwritten*, and
needs *--level* or *--targets*.

# OPTIONS

## The sweep

A _LIST_ has commas between its values, and each combination is a case. Of these
options, the other modes take only *--level*.

*--level* _LIST_
	Levels, as for *pmraid-create*(1). By default, all.

*--size* _LIST_
	Bytes in a request, from 64 to 1M. By default, 4K and 256K.

*--pattern* _LIST_
	*random*, the default, or *sequential*.

*--op* _LIST_
	*read*, *write*, or *mixed* for half of each. By default, the first two.

*--threads* _LIST_
	From 1, the default, to 256.

*--flags* _LIST_
	*default*, *fresh* or *atomic*: see *pmraid_write*(3).

*--members* _N_
	How many members each volume has, when none are named.

*--page-size* _SIZE_
	Use page strips, as for *pmraid-create*(1). The levels are then 4, 5 and 6 by
	default. Parity is scrubbed after each case that writes.

*--checksums*
	Use volumes with checksums, as for *pmraid-create*(1). The levels are then 1,
	4, 5, 6 and 10 by default. The volume is scrubbed after each case that writes.

## Other modes

*--targets*
	The cases for which the project has a speed target, and a few others that
	explain them. A missed target does not change the exit status. The requests
	are at random offsets and on one thread, unless a case says otherwise.

	A round is up to 32 MiB of requests. On one thread, the sides alternate 8 or
	16 times in it, and each one's speed is that of its median turn. So a rare
	stall shows in the 99.9th percentile rather than in the ratio.

	A batch is 16 requests at distinct offsets, which a peer gets one by one.
	The adjacent records are one batch, from buffers that are not adjacent,
	against *one write* of the same bytes to a second volume.

	The cases named *strips* are on page strips, with 4 KiB pages and 4 data
	members unless they say otherwise. ISA-L keeps md's layout. With named
	members, 8+2 is left out unless there are ten. The cases named *checksums* are
	on volumes with checksums. Their peer has none.

	A degraded read times only requests that need parity. In md's layout those
	are the fifth that lie on the lost member. With page strips they are the
	four fifths of the pages that have a fragment there: the pages that have
	lost only their parity are left out. Raw reads the same offsets.

	The cases named *map* go through *pmraid_map*(3): see *MAPS*.

*--scale*
	What changes with ten times the size, 12 members and 64 threads.

	It also gives the time for each 256-byte extent in batches of 100, 1,000,
	10,000 and 100,000: written, written with *PMRAID_WRITE_ATOMIC_EACH*, and
	read. A batch that does not fit in the working set is skipped. A thread's
	DRAM is sampled while it runs the largest that fits.

*--latency*
	The median, 99.9th percentile and longest of one thread's 4 KiB writes:
	alone, and beside a neighbour that writes singly, in batches of 16, or in
	batches of 10,000. The two write different blocks of the same rows, which
	are either all of the working set or the few in its first MiB. Each has a CPU
	of its own, if there are two. The levels are 1 and 5 by default.

	A round is up to 32,768 writes, and is cut off after a second. One long
	wait in a round does not reach the percentile, so see the longest too.

*--recovery*
	How long the open takes after a writer is killed. Not for levels 0 and
	linear, which have no write log.

*--volume-size* _SIZE_
	The one size for *--recovery*, in place of 1G and then 10G.

*--backup*
	Backups of a volume of the working set's size, 512M by default, beside
	*write*(2) of the same bytes from memory; and the longest write of a thread
	that writes meanwhile. The levels are 0, 1, 5 and 6 by default, and
	*--page-size* and *--checksums* apply. With *--json*, each of *volumes* has
	*ratio*, *own_ratio*, *longest_write_ns*, *pause_ns*, *copies* and *met*.

*--grow*
	A grow and an attach of a two-way mirror, by the working set's size on each
	member, beside raw stores of the same bytes; and a create beside one with a
	single thread. With *--json*, each of *jobs* has *name*, *peer*, *bytes*,
	*bytes_per_second*, *ratio* and *dram_bytes*.

*--sqlite*
	SQLite's commits through the pmraid VFS, beside its default one. The levels
	are then 0, 1 and 5 by default, and the working set 64M. A level with parity
	is timed in md's layout, and again with page strips of 4 KiB. It also times
	opening a connection, one query and closing: beside a connection that stays
	open, and as the first.

*--rocksdb*
	RocksDB's own *db_bench*, from PATH, on a volume through libpmraid-rocksdb.so
	and on its default file system in *--dir*. The levels are 1 and 5 by default,
	the working set 32M, and *--page-size* and *--checksums* apply.

	In each round, both sides start from an empty database with the same seed.
	*fillrandom* writes the working set, as 16-byte keys with 100 random bytes.
	After a compaction, *readrandom* reads a quarter as many keys. *synced write*
	is a quarter of fillrandom, with a sync for each key. A memtable is an eighth of
	the working set, and the block cache an eighth of that, so that the writes meet
	flushes and compactions, and the reads reach the file system.

	Without checksums, synced writes have a target of 1.0 on level 1 and 0.7 on
	level 5, and the other two 0.9 on both.

*--remote*
	Writes to a level 1 volume of a local member and a remote one, beside bare
	libnbd writes with FUA to another export of the same server. That is an
	*nbdkit*(1) from PATH, on files in *--dir*, which ends with the benchmark.
	What was written is then compared with those files.

	Sequential writes of 4 KiB and 64 KiB have a target of 0.8, and random ones
	0.45. The other cases have none: a batch of 16 extents against 16 writes in
	a row, an atomic write, and 4 threads against 4 with a connection each.

*--tcp*
	With *--remote*, use TCP on loopback instead of a Unix socket. Any user of
	the machine can reach the server meanwhile.

## The run

*--only* _TEXT_
	Keep the cases whose "NAME against PEER" holds _TEXT_. Not with
	*--recovery* or *--sqlite*. If none does, the cases are listed.

*--rounds* _N_
	Each figure is the median of so many; 9 by default.

*--processes* _N_
	Repeat the run in so many fresh processes, one after another, and report
	the median of their medians. Where a process's memory happens to lie can
	move a ratio by a fifth. The default is 5 with *--targets*, and otherwise 1.
	Not with *--recovery* or *--sqlite*.

*--baseline* _PATH_
	Load the libpmraid.so of another build, and give it a volume of its own and a
	turn in each round. The further ratio is this build's speed over that one's,
	also in a case about the gain from more threads. A build that lacks
	*pmraid_readv*(3) or *PMRAID_WRITE_ATOMIC_EACH* makes single reads or single
	atomic writes instead. One that lacks page strips uses md's layout, and one
	that lacks checksums does without. One that lacks *pmraid_copy*(3) sits out
	the cases named *map*. A copy of this build shows how much of a difference is
	noise. Not with named members, *--recovery*, *--sqlite* or *--remote*.

*--quick*
	Changes the defaults to 3 rounds, 1 process and, except with *--targets* or
	*--remote*, level 5.

*--dir* _DIR_
	Where its files go, instead of /dev/shm: tmpfs or a DAX mount.

*--working-set* _SIZE_
	The bytes that each side's requests range over. The default is 8 times the
	last-level cache, and with *--targets* at least 512M. Not with *--recovery*.

*--force*
	Without it, a named member that holds data is refused.

*--json*
	See *pmraid*(1).

# MAPS

*--targets --only map* runs these. The page tables are filled first. What a case
has stored to a mirror is read back twice, the second time without the primary.

*copy*
	*pmraid_copy*(3) into a two-way mirror, against pmemobj_memcpy_persist() into
	a pool with one replica. The targets are 1.25 at 256 B, 1.1 at 1 KiB and 1.0
	at 4 KiB. That call drains after each copy. Where the *peer drains once*, it
	is given PMEMOBJ_F_MEM_NODRAIN and then pmemobj_drain() instead.

*store and persist*
	memcpy() and *pmraid_persist*(3), against memcpy() and pmemobj_persist().

*16 flushes of 256 B and a drain*
	On both sides, a memcpy() and a flush for each request, and one drain.

*load*
	memcpy() from a read-only map, against a plain mapping, over at most 1 GiB.
	Level 5 has chunks of 64 KiB, which rule out huge pages, or of 2 MiB.

*degraded load*
	4 KiB loads from the lost member's chunks only. *Within* the 64 MiB of
	stand-ins they range over 256 MiB of the volume, so each is computed once.
	*Beyond* them they range over 512 MiB, so about a third of the loads fault.
	That case is skipped if the working set is smaller.

*resync*
	The rate at which the working set is resynced after an unmap, when its copies
	are equal, and when they differ throughout. The peer, *raw copy*, is one
	non-temporal copy of it from a mapping to another.

# JSON

One object, printed only if the whole run succeeds. A figure that is taken in
each round has *median*, *min*, *max* and *spread*. With several processes,
those are of the processes' medians.

*version*, *machine*, *rounds*, *processes*
	What ran, where, and how often.

*cases*, or *targets* with *--targets* (array)
	Each has its *name*, the peer that it ran *against*, the *ratio*, and its
	parameters. The objects *pmraid* and *peer* have *bytes_per_second*,
	*p50_ns* and *p999_ns*. A case with a *target* says whether it was *met*.
	A case of batches has *batch*, the requests in a call, or *records*, the
	extents in a request. Its latencies are those of whole calls.
	A case on page strips has *page_bytes*, and one with checksums *checksums*.
	One through a map has *map*: *loads*, *copy*, *stores* or *unpersisted stores*.

	With *--baseline*, each that it ran also has the object *baseline*, and *baseline_ratio*.

	With *--latency*, each has *span_bytes* and *neighbour_batch*, which is 0
	for a writer alone. Its sides also have *longest_ns* and
	*neighbour_bytes_per_second*.

	With *--sqlite*, each has the objects *pmraid*, *journal* and *wal* instead,
	with *commits_per_second* and, for the two peers, the *ratio*.

	With *--rocksdb*, *pmraid* and *peer* have only *operations_per_second*.

*connections* (array)
	With *--sqlite*: for each volume, with 1 and with 0 *other_connections*, the
	*pmraid_us* and *peer_us* of a short connection, and their *time_ratio*.

*baseline*
	The path that *--baseline* was given.

*batches* (array)
	With *--scale*, the cases of each batch size. Their sides also have
	*ns_per_extent*.

*transport*
	With *--remote*: *unix* or *tcp*.

*skipped* (array)
	The names of the cases that were not measured.

*volumes* (array)
	With *--scale*, the time to open each and its DRAM; *batch_dram_bytes* is a
	thread's with *batch* extents in a call. With *--recovery*, in
	place of the cases: *clean_open_ns*, *crashed_open_ns* and *recovery_ns*.

# SEE ALSO

*pmraid*(1), *libpmraid*(7), *fio*(1)

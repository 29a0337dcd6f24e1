/* SPDX-License-Identifier: BSD-3-Clause */
/* The linker puts each of these wrappers in the way of calls to one of the library's functions. */
#include "bugs.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "group/dirty.h"
#include "group/log.h"
#include "group/mirror.h"
#include "group/span.h"
#include "io/atomic.h"
#include "io/stand_in.h"
#include "member/fingerprint.h"
#include "repair/trust.h"
#include "rescue/private.h"
#include "volume/changes.h"

#define MOST_LEAKS 1024

/* Declares the wrapper and the real function, so that both have the type that the library's has. */
#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name

enum bug planted;

static void *leaked[MOST_LEAKS];
static unsigned leaked_count;

/*
 * Only a read meets the bugs in span_fetch(). A rebuild takes a short fetch for a fault that has
 * been noted, and tries again, so it would spin on one that keeps coming from nowhere.
 */
static _Thread_local bool reading;

WRAP(pmraid_read);
int __wrap_pmraid_read(struct pmraid *vol, void *buf, size_t len, uint64_t offset)
{
	int result;

	reading = true;
	result = __real_pmraid_read(vol, buf, len, offset);
	reading = false;
	return result;
}

WRAP(span_fetch);
size_t __wrap_span_fetch(const struct group *group, const struct member_set *set, unsigned position,
			 uint64_t excluded, struct span span, char *out)
{
	static atomic_uint calls;
	size_t done = __real_span_fetch(group, set, position, excluded, span, out);

	if (!reading || !done || set->holder[position] || ++calls % 16)
		return done;
	if (planted == BAD_BIT)
		out[done / 2] ^= 0x10;
	return planted == FALSE_EIO ? 0 : done;
}

WRAP(dirty_mark);
bool __wrap_dirty_mark(struct group *group, const struct member_set *set, struct span span)
{
	return planted == UNMARKED_WRITE || __real_dirty_mark(group, set, span);
}

WRAP(log_recover);
void __wrap_log_recover(struct recovery *recovery)
{
	struct group *group = recovery->group;
	const struct group_ops *ops = group->ops;
	struct group_ops without_replay = *ops;

	without_replay.replay = NULL;
	if (planted == UNREAD_LOG)
		group->ops = &without_replay;
	__real_log_recover(recovery);
	group->ops = ops;
}

WRAP(replay_lanes);
int __wrap_replay_lanes(struct pmraid *vol, struct group *group, unsigned *batches)
{
	return planted == UNFINISHED_BATCH ? 0 : __real_replay_lanes(vol, group, batches);
}

WRAP(fingerprint_set);
void __wrap_fingerprint_set(struct member *member, enum fingerprint_id id, uint32_t value)
{
	if (planted != UNWATCHED_MEMBER)
		__real_fingerprint_set(member, id, value);
}

WRAP(mirror_write_mapped);
bool __wrap_mirror_write_mapped(struct round *round)
{
	return (planted == UNCARRIED_PERSIST && round->kind == WRITE_PERSIST) ||
	       (planted == IDLE_RESYNC && round->kind == WRITE_RESYNC) ||
	       __real_mirror_write_mapped(round);
}

WRAP(stand_ins_follow);
void __wrap_stand_ins_follow(struct pmraid *vol, const struct piece *piece)
{
	if (planted != STALE_STAND_IN)
		__real_stand_ins_follow(vol, piece);
}

WRAP(changes_note_and_leave);
void __wrap_changes_note_and_leave(struct changes *changes, struct grace *grace, unsigned ticket,
				   const struct pmraid_iov *extents, size_t count)
{
	__real_changes_note_and_leave(changes, grace, ticket, extents,
				      planted == UNNOTED_WRITE ? count / 2 : count);
}

WRAP(find_missed);
void __wrap_find_missed(struct pmraid_rescue *rescue, struct group *group)
{
	if (planted != UNDOUBTED_MEMBER)
		__real_find_missed(rescue, group);
}

WRAP(trust_apply);
void __wrap_trust_apply(const struct member_set *set, uint64_t trusted, struct finding *finding)
{
	if (planted != IGNORED_TRUST)
		__real_trust_apply(set, trusted, finding);
}

static void *idle(void *arg)
{
	for (;;)
		pause();
	return arg;
}

WRAP(pmraid_readd);
int __wrap_pmraid_readd(struct pmraid *vol, const char *member, unsigned flags)
{
	int fd = planted == LEAKED_DESCRIPTOR || planted == LEAKED_MAPPING
			 ? open(member, O_RDONLY | O_CLOEXEC)
			 : -1;
	pthread_t thread;

	if (planted == LEAKED_MAPPING) {
		(void)mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);
		close(fd);
	}
	if (planted == LEAKED_THREAD)
		(void)pthread_create(&thread, NULL, idle, NULL);
	if (planted == LEAKED_MEMORY && leaked_count < MOST_LEAKS)
		leaked[leaked_count++] = malloc(25 * KIB);
	return __real_pmraid_readd(vol, member, flags);
}

/* The memory is given back here, so only a look at the open handle can find that leak. */
WRAP(pmraid_close);
int __wrap_pmraid_close(struct pmraid *vol)
{
	while (leaked_count)
		free(leaked[--leaked_count]);
	return __real_pmraid_close(vol);
}

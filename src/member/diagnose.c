/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/media.h"

#include "base/sized.h"
#include "format/state.h"
#include "member/bounce.h"
#include "member/nbd/link.h"
#include "member/space.h"
#include "member/tripwire.h"

static _Alignas(4096) char zero_bytes[ZEROS_BYTES];
const char *const zeros = zero_bytes;

_Thread_local struct pmraid_costs thread_costs STATIC_TLS;

int pmraid_get_thread_costs(struct pmraid_costs *costs)
{
	return sized_write(costs, &thread_costs, sizeof(thread_costs), "pmraid_costs");
}

static struct pending_range *range_for(struct pending *pending, struct member *member)
{
	struct pending_range *pending_range = pending->pending_range;

	while (pending_range < pending->pending_range + pending->count &&
	       pending_range->member != member)
		pending_range++;
	if (pending_range == pending->pending_range + pending->count) {
		pending->count++;
		*pending_range = (struct pending_range){ .member = member, .start = UINT64_MAX };
	}
	return pending_range;
}

void pending_widen(struct pending *pending, struct member *member, uint64_t offset, uint64_t len)
{
	struct pending_range *pending_range = range_for(pending, member);

	pending_range->start = min64(pending_range->start, offset);
	pending_range->end = max64(pending_range->end, offset + len);
}

static bool sync_member(const struct pending_range *pending_range, enum fence_site site)
{
	struct damage *damage = &pending_range->member->damage;
	int err = 0;

	/* Linux reports a write-back error once, so no thread may sync between that and the kill.
	 */
	pthread_mutex_lock(&damage->sync_mutex);
	if (!damage_is_fatal(damage))
		err = persist_sync(pending_range->member->base + pending_range->start,
				   pending_range->end - pending_range->start, site);
	/* Even for want of space: Linux now takes the pages for written, and may drop them. */
	if (err)
		damage_kill(damage, means_no_space(err)
					    ? OUT_OF_SPACE
					    : "could not be written back (msync failed)");
	pthread_mutex_unlock(&damage->sync_mutex);
	return !damage_is_fatal(damage);
}

bool pending_sync(struct pending *pending, enum fence_site site)
{
	DEFER_CANCELLATION();
	bool durable = true;
	const struct pending_range *end = pending->pending_range + pending->count;

	for (const struct pending_range *pending_range = pending->pending_range;
	     pending_range < end; pending_range++)
		if (!pending_range->member->link)
			durable &= sync_member(pending_range, site);
	/* Last, as the servers have been at work meanwhile. */
	for (const struct pending_range *pending_range = pending->pending_range;
	     pending_range < end; pending_range++)
		if (pending_range->member->link)
			durable &= link_fence(pending_range->member->link, pending_range->ticket,
					      pending_range->leftovers, site);
	pending->count = 0;
	return durable;
}

struct transfer {
	const struct member *member;
	uint64_t offset;
	size_t len;
	char *dst;
	const char *src;
};

static void do_load(void *arg)
{
	const struct transfer *io = arg;

	io->member->kernel->load(io->dst, io->member->base + io->offset, io->len);
}

static void do_flush(void *arg)
{
	const struct transfer *io = arg;

	persist_flush(io->member->base + io->offset, io->len);
}

static void do_store(void *arg)
{
	const struct transfer *io = arg;
	const struct member *member = io->member;
	char *media = member->base + io->offset;

	if (io->src) {
		member->kernel->store(media, io->src, io->len, member->flush);
		return;
	}
	for (size_t done = 0; done < io->len; done += ZEROS_BYTES)
		member->kernel->store(media + done, zeros, min64(io->len - done, ZEROS_BYTES),
				      member->flush);
}

static bool survives(struct member *member, struct transfer *io, void (*work)(void *))
{
	struct fault fault;

	return guard_probe(member, work, io, &fault);
}

/* Loads or flushes. A hole that tmpfs has no space for faults too, but is known to be zeros. */
static bool look_at(struct member *member, struct transfer *io, void (*work)(void *))
{
	struct transfer part = *io;

	if (likely(survives(member, io, work)))
		return true;
	for (size_t done = 0; done < io->len; done += part.len) {
		enum page_space room;

		part.offset = io->offset + done;
		part.len = clip_to_unit(part.offset, io->len - done, BLOCK_BYTES);
		part.dst = io->dst ? io->dst + done : NULL;
		room = member_reserve_page(member, part.offset, false);
		if (room == PAGE_OTHER_FAULT ||
		    (room == PAGE_RESERVED && !survives(member, &part, work)))
			return false;
		if (room == PAGE_NO_SPACE && part.dst)
			memset(part.dst, 0, part.len);
	}
	return true;
}

bool member_faults_at(struct member *member, uint64_t offset)
{
	char byte;

	return !survives(member, &(struct transfer){ member, offset, 1, &byte, NULL }, do_load);
}

bool member_load(struct member *member, uint64_t offset, void *buf, size_t len)
{
	struct transfer io = { .member = member, .offset = offset, .len = len, .dst = buf };

	if (!fits(offset, len, member->bytes))
		return false;
	return member->link ? link_read(member->link, offset, buf, len)
			    : look_at(member, &io, do_load);
}

bool member_flush(struct member *member, uint64_t offset, size_t len, struct pending *pending)
{
	struct transfer io = { .member = member, .offset = offset, .len = len };

	if (member->link)
		range_for(pending, member)->leftovers = true;
	pending_include(pending, member, offset, len);
	return !member->flush || look_at(member, &io, do_flush);
}

bool member_store_once(struct member *member, uint64_t offset, const void *src, size_t len,
		       struct pending *pending)
{
	struct transfer io = { .member = member, .offset = offset, .len = len, .src = src };
	struct fault fault;

	pending_add(pending, member, offset, len);
	if (guard_probe(member, do_store, &io, &fault))
		return true;
	(void)member_diagnose(&fault);
	return false;
}

bool member_try_store(struct member *member, uint64_t offset, const void *src, size_t len,
		      struct pending *pending)
{
	struct transfer io = { .member = member, .offset = offset, .len = len, .src = src };
	struct fault fault;

	if (member->link) {
		uint64_t ticket = link_write(member->link, offset, src, len);

		/* Even if it is dead, so that the fence says so too. */
		range_for(pending, member)->ticket = ticket;
		thread_costs.stored_bytes += len;
		return ticket;
	}
	while (!damage_is_fatal(&member->damage)) {
		if (guard_run(&member, 1, do_store, &io, &fault)) {
			pending_add(pending, member, offset, len);
			return true;
		}
		if (member_diagnose(&fault))
			break;
	}
	return false;
}

bool member_store(struct member *member, uint64_t offset, const void *src, size_t len,
		  struct pending *pending)
{
	if (member_try_store(member, offset, src, len, pending))
		return true;
	if (!member->link)
		damage_kill(&member->damage, OUT_OF_SPACE);
	return false;
}

/*
 * Where the cause of a fault may lie. On a dax device the kernel names the head of the huge page,
 * and a caller that saw only an address cannot know its size.
 */
static struct range suspect_range(const struct fault *fault)
{
	const struct member *member = fault->member;
	uint64_t least = member->link ? BLOCK_BYTES : max64(member->align, BLOCK_BYTES);
	uint64_t span = min64(max64(fault->span, least), GIB);
	uint64_t start = round_down(fault->offset, span);

	return (struct range){ start, min64(start + span, member->bytes) };
}

static bool block_loads(struct member *member, uint64_t offset)
{
	char block[BLOCK_BYTES];

	return member_load(member, offset, block, sizeof(block));
}

/* Return: whether the range has a bad block. */
static bool list_bad_blocks(struct member *member, struct range range)
{
	bool found = false;

	for (uint64_t at = range.start; at < range.end; at += BLOCK_BYTES) {
		if (damage_touches(&member->damage, at, BLOCK_BYTES)) {
			found = true;
		} else if (!block_loads(member, at)) {
			damage_add(&member->damage, at, BLOCK_BYTES);
			found = true;
		}
	}
	return found;
}

/* The mutex keeps a second thread from clearing a block that the first has since stored to. */
static void clear_metadata(struct member *member, struct range range)
{
	uint64_t page = member->link ? BLOCK_BYTES : member_page_bytes();
	struct damage *damage = &member->damage;

	pthread_mutex_lock(&damage->clear_mutex);
	for (uint64_t at = range.start; at < range.end && !damage_is_fatal(damage);
	     at += BLOCK_BYTES)
		if (!block_loads(member, at) && member_clear(member, round_down(at, page), page))
			damage_kill(damage, "has poison in its metadata that cannot be cleared");
	pthread_mutex_unlock(&damage->clear_mutex);
}

static void note_bad_media(const struct fault *fault)
{
	struct member *member = fault->member;
	struct damage *damage = &member->damage;
	struct range range = suspect_range(fault);
	struct range metadata = { range.start, min64(range.end, member->data_offset) };
	struct range data = { max64(range.start, member->data_offset), range.end };

	if (list_bad_blocks(member, data) && metadata.start >= metadata.end)
		return;
	if (damage_strike(damage))
		damage_kill(damage, "keeps failing");
	else if (member->access == MEMBER_WRITE)
		clear_metadata(member, metadata);
}

bool member_diagnose(const struct fault *fault)
{
	DEFER_CANCELLATION();
	struct member *member = fault->member;
	enum page_space room;

	if (damage_is_fatal(&member->damage) || tripwire_explains(fault))
		return false;
	if (member_has_vanished(member)) {
		damage_kill(&member->damage, "shrank or went away");
		return false;
	}
	/* Only a machine check comes with a span. */
	room = fault->span ? PAGE_OTHER_FAULT : member_reserve_page(member, fault->offset, true);
	if (room == PAGE_OTHER_FAULT)
		note_bad_media(fault);
	if (room == PAGE_NO_SPACE)
		atomic_store(&member->damage.no_space_at, fault->offset);
	return room == PAGE_NO_SPACE;
}

/*
 * The tripwire loads the last byte without the lock of its row. It has been disarmed by now, so a
 * thread that faults there twice running wants the byte itself, and has the lock.
 */
static bool may_be_the_canary(const struct fault *fault)
{
	uintptr_t self = (uintptr_t)pthread_self();
	_Atomic uintptr_t *last = &fault->member->damage.at_canary;

	if (fault->offset != fault->member->bytes - 1)
		return false;
	if (atomic_exchange(last, self) != self)
		return true;
	atomic_store(last, 0);
	return false;
}

void member_note_fault(const struct fault *fault)
{
	struct member *member = fault->member;

	if (!member_diagnose(fault) || fault->offset < member->data_offset ||
	    may_be_the_canary(fault))
		return;
	if (member->access == MEMBER_WRITE && member->rows_share_pages)
		damage_kill(&member->damage, OUT_OF_SPACE);
	else
		bounce_add(member, fault->offset);
}

bool member_still_lacks_space(struct member *member)
{
	uint64_t offset = atomic_load(&member->damage.no_space_at);

	if (offset == NO_PAGE || damage_is_fatal(&member->damage))
		return false;
	if (member_reserve_page(member, offset, true) == PAGE_NO_SPACE)
		return true;
	atomic_compare_exchange_strong(&member->damage.no_space_at, &offset, NO_PAGE);
	return false;
}

const char *member_remedy(const struct member *member)
{
	return member->link ? "check its NBD server" : "check it";
}

uint64_t member_clear_unit(const struct member *member)
{
	return member->link ? BLOCK_BYTES : member_page_bytes();
}

void member_await_late_writes(struct member *member, const atomic_bool *cancel)
{
	if (member->link)
		link_outwait(member->link, cancel);
}

enum drain_result member_drain(struct member *member, uint64_t wait_ms)
{
	return member->link ? link_drain(member->link, wait_ms) : DRAIN_DONE;
}

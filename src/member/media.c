/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/media.h"

#include "base/sized.h"
#include "format/state.h"
#include "member/link.h"

static _Alignas(4096) char zero_bytes[ZEROS_BYTES];
const char *const zeros = zero_bytes;

_Thread_local struct pmraid_costs thread_costs;

int pmraid_get_thread_costs(struct pmraid_costs *costs)
{
	return sized_write(costs, &thread_costs, sizeof(thread_costs), "pmraid_costs");
}

static struct pending *pending_for(struct batch *batch, struct member *member)
{
	struct pending *pending = batch->pending;

	while (pending < batch->pending + batch->count && pending->member != member)
		pending++;
	if (pending == batch->pending + batch->count) {
		batch->count++;
		*pending = (struct pending){ .member = member, .start = UINT64_MAX };
	}
	return pending;
}

void batch_widen(struct batch *batch, struct member *member, uint64_t offset, uint64_t len)
{
	struct pending *pending = pending_for(batch, member);

	pending->start = min64(pending->start, offset);
	pending->end = max64(pending->end, offset + len);
}

static bool sync_member(const struct pending *pending, enum fence_site site)
{
	struct damage *damage = &pending->member->damage;

	/* Linux reports a write-back error once, so no thread may sync between that and the kill.
	 */
	pthread_mutex_lock(&damage->sync_mutex);
	if (!damage_is_fatal(damage) && persist_sync(pending->member->base + pending->start,
						     pending->end - pending->start, site))
		damage_kill(damage, "could not be written back (msync failed)");
	pthread_mutex_unlock(&damage->sync_mutex);
	return !damage_is_fatal(damage);
}

bool batch_sync(struct batch *batch, enum fence_site site)
{
	bool durable = true;
	const struct pending *end = batch->pending + batch->count;

	for (const struct pending *pending = batch->pending; pending < end; pending++)
		if (!pending->member->link)
			durable &= sync_member(pending, site);
	/* Last, as the servers have been at work meanwhile. */
	for (const struct pending *pending = batch->pending; pending < end; pending++)
		if (pending->member->link)
			durable &= link_fence(pending->member->link, pending->ticket,
					      pending->leftovers, site);
	batch->count = 0;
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

bool member_load(struct member *member, uint64_t offset, void *buf, size_t len)
{
	struct transfer io = { .member = member, .offset = offset, .len = len, .dst = buf };
	struct fault fault;

	if (!fits(offset, len, member->bytes))
		return false;
	return member->link ? link_read(member->link, offset, buf, len)
			    : guard_run(&member, 1, do_load, &io, &fault);
}

bool member_flush(struct member *member, uint64_t offset, size_t len, struct batch *batch)
{
	struct transfer io = { .member = member, .offset = offset, .len = len };
	struct fault fault;

	if (member->link)
		pending_for(batch, member)->leftovers = true;
	batch_include(batch, member, offset, len);
	return !member->flush || guard_run(&member, 1, do_flush, &io, &fault);
}

bool member_store(struct member *member, uint64_t offset, const void *src, size_t len,
		  struct batch *batch)
{
	struct transfer io = { .member = member, .offset = offset, .len = len, .src = src };

	if (member->link) {
		uint64_t ticket = link_write(member->link, offset, src, len);

		/* Even if it is dead, so that the fence says so too. */
		pending_for(batch, member)->ticket = ticket;
		thread_costs.stored_bytes += len;
		return ticket;
	}
	while (!damage_is_fatal(&member->damage)) {
		if (media_run(&member, 1, do_store, &io)) {
			batch_add(batch, member, offset, len);
			return true;
		}
	}
	return false;
}

/* The kernel may blame a whole huge page, so find the blocks of it that really fault. */
static bool list_bad_blocks(const struct fault *fault)
{
	struct member *member = fault->member;
	uint64_t span = min64(max64(fault->span, BLOCK_BYTES), GIB);
	uint64_t start = round_down(fault->offset, span);
	uint64_t end = min64(start + span, member->bytes);
	char block[BLOCK_BYTES];
	bool found = false;

	for (uint64_t at = max64(start, member->data_offset); at < end; at += BLOCK_BYTES) {
		if (damage_touches(&member->damage, at, BLOCK_BYTES)) {
			found = true;
		} else if (!member_load(member, at, block, sizeof(block))) {
			damage_add(&member->damage, at, BLOCK_BYTES);
			found = true;
		}
	}
	return found;
}

void member_note_fault(const struct fault *fault)
{
	struct member *member = fault->member;
	struct damage *damage = &member->damage;
	bool in_data = fault->offset >= member->data_offset;

	if (damage_is_fatal(damage))
		return;
	if (member_has_vanished(member))
		damage_kill(damage, "shrank or went away");
	else if (in_data && list_bad_blocks(fault))
		return;
	else if (damage_strike(damage))
		damage_kill(damage, "keeps failing");
	else if (!in_data &&
		 member_clear(member, round_down(fault->offset, BLOCK_BYTES), BLOCK_BYTES))
		damage_kill(damage, "has poison in its metadata that cannot be cleared");
}

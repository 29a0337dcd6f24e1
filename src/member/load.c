/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/load.h"

#include "cpu/kernel.h"
#include "member/backend.h"
#include "member/guard.h"

struct load {
	struct member *member;
	uint64_t offset;
	size_t len;
	char *dst; /* NULL for a flush */
};

static void do_load(void *arg)
{
	const struct load *load = arg;

	load->member->kernel->load(load->dst, load->member->base + load->offset, load->len);
}

static void do_flush(void *arg)
{
	const struct load *load = arg;

	persist_flush(load->member->base + load->offset, load->len);
}

static bool survives(struct load *load, void (*work)(void *))
{
	struct fault fault;

	return guard_probe(load->member, work, load, &fault);
}

/* A hole that tmpfs has no space for faults like a bad block, but is known to be zeros. */
static bool run_past_holes(struct load *load, void (*work)(void *))
{
	struct load part = *load;

	if (likely(survives(load, work)))
		return true;
	for (size_t done = 0; done < load->len; done += part.len) {
		enum page_space space;

		part.offset = load->offset + done;
		part.len = clip_to_unit(part.offset, load->len - done, BLOCK_BYTES);
		part.dst = load->dst ? load->dst + done : NULL;
		space = member_reserve_page(load->member, part.offset, false);
		if (space == PAGE_OTHER_FAULT || (space == PAGE_RESERVED && !survives(&part, work)))
			return false;
		if (space == PAGE_NO_SPACE && part.dst)
			memset(part.dst, 0, part.len);
	}
	return true;
}

bool member_load(struct member *member, uint64_t offset, void *buf, size_t len)
{
	if (!fits(offset, len, member->bytes))
		return false;
	if (!(member->caps & MEMBER_MAPPED))
		return member->ops->read(member, offset, buf, len);
	return run_past_holes(&(struct load){ member, offset, len, buf }, do_load);
}

struct early_load member_load_start(struct member *member, uint64_t offset, size_t len)
{
	struct early_load load = { member, offset, len, NULL };

	if (member->ops->read_start && fits(offset, len, member->bytes))
		load.sent = member->ops->read_start(member, offset, len);
	return load;
}

bool member_load_finish(const struct early_load *load, void *buf)
{
	struct member *member = load->member;

	if (!load->sent)
		return member_load(member, load->offset, buf, load->len);
	return member->ops->read_finish(member, load->sent, load->offset, buf, load->len);
}

bool member_faults_at(struct member *member, uint64_t offset)
{
	char byte;

	return !survives(&(struct load){ member, offset, 1, &byte }, do_load);
}

/*
 * This store need not go through the seam: it changes no bit, and undoes no other thread's store.
 */
static void touch_byte(void *byte)
{
	static volatile const char nothing;

	__atomic_fetch_or((volatile char *)byte, nothing, __ATOMIC_RELAXED);
}

bool member_store_faults_at(struct member *member, uint64_t offset)
{
	struct fault fault;

	return !guard_probe(member, touch_byte, member->base + offset, &fault);
}

bool member_flush(struct member *member, uint64_t offset, size_t len, struct pending *pending)
{
	if (!(member->caps & MEMBER_MAPPED)) {
		pending_range_of(pending, member)->leftovers = true;
		return true;
	}
	pending_include(pending, member, offset, len);
	return !member->flush ||
	       run_past_holes(&(struct load){ member, offset, len, NULL }, do_flush);
}

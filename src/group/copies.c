/* SPDX-License-Identifier: BSD-3-Clause */
/* Finishing a mirror's write after a fault. */
#include "group/copies.h"

#include "group/span.h"

struct block_store {
	const struct group *group;
	struct copies copies;
	struct span span;
	const char *src;
	struct pending *pending;
};

static void store_where_usable(void *arg)
{
	const struct block_store *store = arg;
	struct member *members[2 * MAX_SLOTS];
	struct copies usable = { members, 0, store->copies.flush };

	for (unsigned i = 0; i < store->copies.count; i++)
		if (is_usable(store->group, store->copies.members[i], store->span))
			members[usable.count++] = store->copies.members[i];
	if (usable.count)
		copies_store(store->group, usable, store->span, store->src, store->pending);
}

void copies_store_by_block(const struct group *group, struct copies copies, struct span span,
			   const char *src, struct pending *pending)
{
	struct block_store store = { .group = group, .copies = copies, .pending = pending };

	for (uint64_t done = 0; done < span.len;) {
		store.span.offset = span.offset + done;
		store.span.len = clip_to_unit(store.span.offset, span.len - done, BLOCK_BYTES);
		store.src = src + done;
		if (media_run(copies.members, copies.count, store_where_usable, &store))
			done += store.span.len;
	}
}

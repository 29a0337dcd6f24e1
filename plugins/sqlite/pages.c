/* SPDX-License-Identifier: BSD-3-Clause */
#include "pages.h"

#include <stddef.h>

/* From this fraction of a page, logging a change and updating parity costs as much as the page. */
#define WORTHWHILE_FRACTION 4

static bool is_header(const struct pmraid_iov *change)
{
	return !change->offset;
}

/* The old end of the file may be inside the last page, whose rest the header then brings in. */
bool pages_bind(const struct store *store, const struct pmraid_iov *change,
		const struct pmraid_iov *next)
{
	return store->page_bytes &&
	       (is_header(next) || (change->offset ^ next->offset) < store->page_bytes);
}

/* A range of the database, if all of it is pending and together in DRAM; else NULL. */
static const char *pending_bytes(struct store *store, uint64_t offset, size_t len)
{
	struct overlay *pending = &store->files[FILE_DATABASE].pending;
	uint64_t start = offset - offset % BLOCK_BYTES;
	const char *first = overlay_find(pending, start);

	for (uint64_t at = start + BLOCK_BYTES; first && at < offset + len; at += BLOCK_BYTES) {
		const char *block = overlay_find(pending, at);

		if (!block || block - first != (ptrdiff_t)(at - start))
			return NULL;
	}
	return first ? first + (offset - start) : NULL;
}

/* Changes that are bound together, and the whole pages that hold them. */
struct cluster {
	size_t count;
	uint64_t changed_bytes;
	struct pmraid_iov whole; /* with no buffer if it cannot stand for the changes */
};

static struct cluster cluster_at(struct store *store, const struct extents *changes, size_t first)
{
	const struct pmraid_iov *last = &changes->at[first], *end = changes->at + changes->count;
	struct cluster cluster = { .count = 1, .changed_bytes = last->len };
	uint64_t mask = store->page_bytes - 1, start = last->offset & ~mask;

	for (; last + 1 < end && pages_bind(store, last, last + 1); cluster.count++)
		cluster.changed_bytes += (++last)->len;
	if (is_header(last))
		return cluster;
	cluster.whole.offset = start;
	cluster.whole.len = ((last->offset + last->len + mask) & ~mask) - start;
	cluster.whole.buf =
		pending_bytes(store, start - store->layout.database_at, cluster.whole.len);
	return cluster;
}

static bool is_worthwhile(const struct cluster *cluster)
{
	return cluster->changed_bytes * WORTHWHILE_FRACTION >= cluster->whole.len;
}

void pages_widen_lone(struct store *store, struct extents *changes)
{
	struct cluster cluster;

	if (!store->page_bytes || !changes->count)
		return;
	cluster = cluster_at(store, changes, 0);
	if (cluster.count != changes->count || !cluster.whole.buf ||
	    cluster.whole.len != store->page_bytes)
		return;
	/* It saves two of four fences, which pay for a small page however little has changed. */
	if (store->page_bytes > BLOCK_BYTES && !is_worthwhile(&cluster))
		return;
	changes->count = 1;
	changes->bytes = cluster.whole.len;
	changes->at[0] = cluster.whole;
}

void pages_take_whole(struct store *store, struct extents *changes, struct extents *pages)
{
	struct cluster cluster;
	size_t kept = 0;

	pages->count = 0;
	pages->bytes = 0;
	if (!store->page_bytes)
		return;
	for (size_t first = 0; first < changes->count; first += cluster.count) {
		cluster = cluster_at(store, changes, first);
		if (cluster.whole.buf && is_worthwhile(&cluster)) {
			extents_add(pages, cluster.whole.offset, cluster.whole.buf,
				    cluster.whole.len);
			changes->bytes -= cluster.changed_bytes;
			continue;
		}
		for (size_t i = 0; i < cluster.count; i++)
			changes->at[kept++] = changes->at[first + i];
	}
	changes->count = kept;
}

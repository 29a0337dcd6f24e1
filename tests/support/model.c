/* SPDX-License-Identifier: BSD-3-Clause */
#include "model.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define WINDOW_BYTES (640 * KIB)
#define ATOMIC_BYTES (256 * KIB) /* the least limits that the library promises */
#define ATOMIC_EXTENTS 64
#define RUN_EXTENTS 300 /* more than two lanes hold */
#define MARGIN_BYTES ((size_t)64)
#define MARGIN_FILL 0xa5

struct windows {
	unsigned count;
	uint64_t start[PMRAID_MAX_MEMBERS + 4];
};

struct range {
	uint64_t offset;
	size_t len;
};

static uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static void add_window(struct windows *windows, uint64_t centre, uint64_t size)
{
	uint64_t start = centre - least(centre, WINDOW_BYTES / 2);

	windows->start[windows->count++] = least(start, size - WINDOW_BYTES);
}

static struct windows find_windows(struct fixture *fix)
{
	struct pmraid_info info = volume_info(fix->vol);
	uint64_t row_bytes = zone_info(fix->vol, 0).row_bytes;
	struct windows windows = { 0 };

	for (unsigned zone = 0; zone < info.zone_count; zone++)
		add_window(&windows, zone_info(fix->vol, zone).offset, fix->size);
	add_window(&windows, fix->size, fix->size);
	if (info.chunk_bytes > WINDOW_BYTES / 2)
		add_window(&windows, info.chunk_bytes, fix->size);
	/* 64 rows on, where rows begin to share locks and log cells with the first ones. */
	add_window(&windows, 64 * (row_bytes ? row_bytes : 64 * KIB), fix->size);
	return windows;
}

void model_compare(const struct fixture *fix, const void *bytes, size_t len, uint64_t offset)
{
	const uint8_t *expected = fix->model + offset;
	const uint8_t *got = bytes;
	size_t at = 0;

	if (memcmp(got, expected, len) == 0)
		return;
	while (got[at] == expected[at])
		at++;
	fail_test("byte %" PRIu64 " is %#x, not %#x (range %" PRIu64 "+%zu, slots away %#" PRIx64
		  ")",
		  offset + at, got[at], expected[at], offset, len, fix->away);
}

void model_check(struct fixture *fix, size_t len, uint64_t offset)
{
	size_t skew = rng_below(&fix->rng, 2) ? rng_below(&fix->rng, MARGIN_BYTES) : 0;
	uint8_t *memory = must_alloc(len + 3 * MARGIN_BYTES);
	uint8_t *buf = memory + MARGIN_BYTES + skew;

	memset(memory, MARGIN_FILL, len + 3 * MARGIN_BYTES);
	assert_ok(pmraid_read(fix->vol, buf, len, offset));
	model_compare(fix, buf, len, offset);
	for (size_t i = 0; i < MARGIN_BYTES; i++)
		if (memory[skew + i] != MARGIN_FILL || buf[len + i] != MARGIN_FILL)
			fail_test("a read of %" PRIu64 "+%zu overran its buffer", offset, len);
	free(memory);
}

void model_write(struct fixture *fix, size_t len, uint64_t offset, unsigned flags)
{
	size_t skew = rng_below(&fix->rng, 2) ? rng_below(&fix->rng, MARGIN_BYTES) : 0;
	uint8_t *memory = must_alloc(skew + len);

	rng_fill(&fix->rng, memory + skew, len);
	memcpy(fix->model + offset, memory + skew, len);
	assert_ok(pmraid_write(fix->vol, memory + skew, len, offset, flags));
	free(memory);
}

/* A range within @room, often aligned, or starting or ending just beside an edge. */
static struct range pick_bytes(struct rng *rng, struct range room, uint64_t longest)
{
	static const uint64_t lengths[] = {
		0, 1, 7, 8, 63, 64, 256, 257, 4096, 4097, 65536, 65537
	};
	static const uint64_t edges[] = { 1, 8, 64, 256, 4 * KIB, 4 * KIB, 64 * KIB, 64 * KIB };
	uint64_t edge = edges[rng_below(rng, COUNT_OF(edges))];
	uint64_t offset = room.offset + rng_below(rng, room.len + edge);
	uint64_t end = room.offset + room.len;
	uint64_t len = lengths[rng_below(rng, COUNT_OF(lengths))];

	if (!rng_below(rng, 3))
		len = rng_below(rng, (longest >> rng_below(rng, 8)) + 1);
	offset -= offset % edge;
	if (rng_below(rng, 2))
		offset -= least(offset, rng_below(rng, 2) ? len : rng_below(rng, len + 1));
	offset = offset < room.offset ? room.offset : least(offset, end);
	return (struct range){ offset, least(least(len, longest), end - offset) };
}

/* With page strips, half of the ranges are whole pages, and half of those are one page. */
static struct range pick_range(struct fixture *fix, struct range room, uint64_t longest)
{
	struct range range = pick_bytes(&fix->rng, room, longest);
	uint64_t page = fix->shape.page_bytes;
	struct range pages;

	if (!page || rng_below(&fix->rng, 2))
		return range;
	pages.offset = (range.offset + page - 1) / page * page;
	pages.len = rng_below(&fix->rng, 2) ? page : range.len - range.len % page;
	return pages.len <= longest && pages.offset + pages.len <= room.offset + room.len ? pages
											  : range;
}

/* Reads the extents back in one batch, each with a byte on either side where there is one. */
static void check_batch(struct fixture *fix, const struct pmraid_iov *written, size_t count)
{
	struct pmraid_read_iov iov[RUN_EXTENTS] = { 0 };
	size_t total = 0;
	uint8_t *memory;

	for (size_t i = 0; i < count; i++) {
		iov[i].offset = written[i].offset - least(written[i].offset, 1);
		iov[i].len = least(written[i].len + 2, fix->size - iov[i].offset);
		total += iov[i].len;
	}
	memory = must_alloc(total);
	for (size_t i = 0, at = 0; i < count; at += iov[i++].len)
		iov[i].buf = memory + at;
	assert_ok(pmraid_readv(fix->vol, iov, count));
	for (size_t i = 0; i < count; i++)
		model_compare(fix, iov[i].buf, iov[i].len, iov[i].offset);
	free(memory);
}

static void write_batch(struct fixture *fix, struct range window, unsigned flags)
{
	size_t count = 1 + rng_below(&fix->rng, rng_below(&fix->rng, 4) ? 4 : ATOMIC_EXTENTS);
	struct pmraid_iov iov[ATOMIC_EXTENTS] = { 0 };
	size_t share = window.len / count;

	for (size_t i = 0; i < count; i++) {
		struct range room = { window.offset + i * share, share };
		struct range range = pick_range(fix, room, ATOMIC_BYTES / count);
		uint8_t *bytes = fix->model + range.offset;
		size_t place = rng_below(&fix->rng, i + 1);

		rng_fill(&fix->rng, bytes, range.len);
		iov[i] = iov[place];
		iov[place] = (struct pmraid_iov){ range.offset, bytes, range.len };
	}
	assert_ok(pmraid_writev(fix->vol, iov, count, flags));
	check_batch(fix, iov, count);
}

/* Cuts a range into neighbours, whose buffers lie in the opposite order, and leaves a few gaps. */
static void write_runs(struct fixture *fix, struct range range, unsigned flags)
{
	size_t most = flags & PMRAID_WRITE_ATOMIC ? ATOMIC_EXTENTS : RUN_EXTENTS;
	size_t count = 1 + rng_below(&fix->rng, rng_below(&fix->rng, 4) ? 6 : most);
	struct pmraid_iov iov[RUN_EXTENTS] = { 0 };
	uint8_t *memory = must_alloc(range.len);
	size_t left = range.len;

	rng_fill(&fix->rng, memory, range.len);
	for (size_t i = 0; i < count; i++) {
		size_t len =
			i + 1 < count ? rng_below(&fix->rng, 2 * left / (count - i) + 1) : left;
		size_t gap = len && !rng_below(&fix->rng, 16);

		iov[i] = (struct pmraid_iov){ range.offset + range.len - left, memory + left - len,
					      len - gap };
		memcpy(fix->model + iov[i].offset, iov[i].buf, iov[i].len);
		left -= len;
	}
	assert_ok(pmraid_writev(fix->vol, iov, count, flags));
	free(memory);
	check_batch(fix, iov, count);
}

static void run_one(struct fixture *fix, struct range window)
{
	static const unsigned choices[] = { 0,
					    0,
					    PMRAID_WRITE_FRESH,
					    PMRAID_WRITE_FRESH,
					    PMRAID_WRITE_ATOMIC,
					    PMRAID_WRITE_ATOMIC | PMRAID_WRITE_FRESH,
					    PMRAID_WRITE_ATOMIC_EACH };
	unsigned flags = choices[rng_below(&fix->rng, COUNT_OF(choices))];
	uint64_t longest = flags & (PMRAID_WRITE_ATOMIC | PMRAID_WRITE_ATOMIC_EACH) ? ATOMIC_BYTES
										    : window.len;
	struct range range = pick_range(fix, window, longest);

	switch (rng_below(&fix->rng, 9)) {
	case 0:
		write_batch(fix, window, flags);
		break;
	case 1:
		memset(fix->model + range.offset, 0, range.len);
		assert_ok(pmraid_zero(fix->vol, range.len, range.offset, flags));
		break;
	case 2:
	case 3:
		break;
	case 4:
		write_runs(fix, range, flags);
		break;
	default:
		model_write(fix, range.len, range.offset, flags);
	}
	model_check(fix, range.len, range.offset);
}

void model_run(struct fixture *fix, unsigned operations)
{
	struct windows windows = find_windows(fix);

	while (operations--) {
		uint64_t start = windows.start[rng_below(&fix->rng, windows.count)];

		run_one(fix, (struct range){ start, WINDOW_BYTES });
	}
}

void model_check_windows(struct fixture *fix)
{
	struct windows windows = find_windows(fix);

	for (unsigned i = 0; i < windows.count; i++)
		model_check(fix, WINDOW_BYTES, windows.start[i]);
}

void model_check_redundancy(struct fixture *fix)
{
	unsigned members = fix->shape.members;
	uint64_t away = fix->away;

	for (unsigned slot = 0; slot < members; slot++) {
		/* Of many members, the first, the last and a few others will do. */
		bool chosen = members <= 8 || test_is_long() || slot == 0 || slot == members - 1 ||
			      rng_below(&fix->rng, members) < 2;

		if (!chosen || away & SLOT(slot) || !shape_survives(&fix->shape, away | SLOT(slot)))
			continue;
		fix->away = away | SLOT(slot);
		fixture_open(fix, PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED);
		model_check_windows(fix);
	}
	fix->away = away;
	fixture_close(fix);
}

/* SPDX-License-Identifier: BSD-3-Clause */
#include "mapped.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define STEP_BYTES (64 * KIB)

struct view view_map(struct fixture *fix, size_t len, uint64_t offset, unsigned flags)
{
	void *addr = NULL;

	assert_ok(pmraid_map(fix->vol, &addr, len, offset, flags));
	assert_non_null(addr);
	return (struct view){ addr, len, offset };
}

struct view start_mapped(struct fixture *fix, uint64_t flags)
{
	start_volume(fix, flags);
	return view_map(fix, MAPPED_BYTES, 0, PMRAID_MAP_WRITE);
}

void view_unmap(struct fixture *fix, struct view view)
{
	assert_ok(pmraid_unmap(fix->vol, view.addr));
}

uint8_t *view_at(struct view view, uint64_t offset)
{
	assert_in_range(offset, view.offset, view.offset + view.len);
	return view.addr + (offset - view.offset);
}

void view_check(struct fixture *fix, struct view view)
{
	model_compare(fix, view.addr, view.len, view.offset);
}

void model_renew(struct fixture *fix, size_t len, uint64_t offset)
{
	uint8_t *change = must_alloc(len);

	rng_fill(&fix->rng, change, len);
	for (size_t i = 0; i < len; i++)
		fix->model[offset + i] ^= change[i] | 1;
	free(change);
}

void view_store(struct fixture *fix, struct view view, size_t len, uint64_t offset)
{
	model_renew(fix, len, offset);
	memcpy(view_at(view, offset), fix->model + offset, len);
}

void view_change(struct fixture *fix, struct view view, size_t len, uint64_t offset, enum way way)
{
	uint8_t *addr = view_at(view, offset);

	if (way == BY_COPY) {
		model_renew(fix, len, offset);
		assert_ok(pmraid_copy(fix->vol, addr, fix->model + offset, len));
		return;
	}
	view_store(fix, view, len, offset);
	if (way == BY_PERSIST) {
		assert_ok(pmraid_persist(fix->vol, addr, len));
		return;
	}
	assert_ok(pmraid_flush(fix->vol, addr + len / 2, len - len / 2));
	assert_ok(pmraid_flush(fix->vol, addr, len / 2));
	assert_ok(pmraid_drain(fix->vol));
}

void view_scatter(struct fixture *fix, struct view view)
{
	for (uint64_t into = 0; into + STEP_BYTES <= view.len; into += STEP_BYTES)
		view_store(fix, view, 8,
			   view.offset + into + 8 + rng_below(&fix->rng, STEP_BYTES - 24));
	view_store(fix, view, 8, view.offset);
	view_store(fix, view, 8, view.offset + view.len - 8);
}

static bool is_level_10(const struct fixture *fix)
{
	return fix->shape.level == PMRAID_LEVEL_10;
}

uint64_t copies_of(const struct fixture *fix, uint64_t offset)
{
	if (!is_level_10(fix))
		return SLOT(fix->shape.members) - 1;
	return UINT64_C(3) << (offset / fix->shape.chunk_bytes % (fix->shape.members / 2) * 2);
}

uint64_t copy_at(const struct fixture *fix, uint64_t offset)
{
	uint64_t chunk = fix->shape.chunk_bytes;

	if (!is_level_10(fix))
		return DATA_AT + offset;
	return DATA_AT + offset / chunk / (fix->shape.members / 2) * chunk + offset % chunk;
}

static bool is_behind(const struct fixture *fix, unsigned slot, size_t len, uint64_t offset)
{
	const uint64_t step = is_level_10(fix) && fix->shape.chunk_bytes < STEP_BYTES
				      ? fix->shape.chunk_bytes
				      : STEP_BYTES;
	int fd = open(fix->paths[slot].text, O_RDONLY | O_CLOEXEC);
	static uint8_t bytes[STEP_BYTES];
	bool behind = fd < 0;

	for (uint64_t at = offset, run; !behind && at < offset + len; at += run) {
		run = step - at % step < offset + len - at ? step - at % step : offset + len - at;
		behind = copies_of(fix, at) & SLOT(slot) &&
			 (pread(fd, bytes, run, (off_t)copy_at(fix, at)) != (ssize_t)run ||
			  memcmp(bytes, fix->model + at, run));
	}
	if (fd >= 0)
		close(fd);
	return behind;
}

uint64_t slots_behind(const struct fixture *fix, size_t len, uint64_t offset)
{
	uint64_t behind = 0;

	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		behind |= is_behind(fix, slot, len, offset) ? SLOT(slot) : 0;
	return behind;
}

uint64_t primaries(struct fixture *fix)
{
	uint64_t mask = 0;

	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		mask |= member_info(fix->vol, slot).primary_bytes ? SLOT(slot) : 0;
	return mask;
}

uint64_t secondaries(struct fixture *fix)
{
	return (SLOT(fix->shape.members) - 1) & ~primaries(fix);
}

void assert_resynced(struct fixture *fix)
{
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(volume_info(fix->vol).mapped_bytes, 0);
	assert_int_equal(volume_info(fix->vol).resync_bytes, 0);
	assert_int_equal(primaries(fix), 0);
	assert_failed_slots(fix, 0);
	assert_int_equal(slots_behind(fix, fix->size, 0), 0);
}

void assert_revoked(struct fixture *fix, struct view view)
{
	uint8_t *last = view.addr + view.len - 1;

	assert_refused(pmraid_persist(fix->vol, last, 1), EIO);
	assert_message_has("unmap it");
	assert_refused(pmraid_copy(fix->vol, last, "!", 1), EIO);
	assert_refused(pmraid_flush(fix->vol, last, 1), EIO);
	assert_refused(pmraid_drain(fix->vol), EIO);
	assert_ok(pmraid_drain(fix->vol)); /* the error has made it forget the flush */
	for (size_t into = 0; into < view.len; into += MIB)
		assert_true(load_faults(view.addr + into));
	assert_true(store_faults(last));
}

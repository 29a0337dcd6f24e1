// SPDX-License-Identifier: BSD-3-Clause
/* libpmraid through a map, used as a program that was written for libpmem would. */
#include <string.h>
#include <unistd.h>

#include "volume.h"

static int load(void *state, void *buf, size_t len, uint64_t offset)
{
	const struct volume *volume = state;

	memcpy(buf, volume->map + offset, len);
	return 0;
}

static int copy(void *state, const void *buf, size_t len, uint64_t offset, unsigned flags)
{
	const struct volume *volume = state;

	(void)flags;
	return checked_on(volume, volume->calls.copy(volume->vol, volume->map + offset, buf, len));
}

static int store(void *state, const void *buf, size_t len, uint64_t offset, unsigned flags)
{
	const struct volume *volume = state;

	(void)flags;
	memcpy(volume->map + offset, buf, len);
	return 0;
}

static int store_and_persist(void *state, const void *buf, size_t len, uint64_t offset,
			     unsigned flags)
{
	const struct volume *volume = state;

	store(state, buf, len, offset, flags);
	return checked_on(volume, volume->calls.persist(volume->vol, volume->map + offset, len));
}

static int store_batch(void *state, const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	const struct volume *volume = state;
	int err = 0;

	for (size_t i = 0; i < count && !err; i++) {
		store(state, iov[i].buf, iov[i].len, iov[i].offset, flags);
		err = volume->calls.flush(volume->vol, volume->map + iov[i].offset, iov[i].len);
	}
	return checked_on(volume, err ? err : volume->calls.drain(volume->vol));
}

/* Changes no byte, so a mirror's copies stay equal. */
static void prefault(volatile unsigned char *base, uint64_t len, bool writable)
{
	uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);

	for (uint64_t at = 0; at < len; at += page_bytes) {
		unsigned char byte = base[at];

		if (writable)
			base[at] = byte;
	}
}

static int find_primary(struct volume *volume)
{
	for (unsigned slot = 0; slot < volume->layout.members; slot++) {
		struct pmraid_member_info member = { .sz = sizeof(member) };

		if (checked_on(volume, volume->calls.member_get_info(volume->vol, slot, &member)))
			return -1;
		if (member.primary_bytes)
			volume->lost_slot = slot;
	}
	return 0;
}

/* Reads beside a writable map stay pmraid_read(), which outlives the primary. */
int volume_map(void *state, enum access access, uint64_t bytes, struct subject_ops *ops)
{
	bool writable = access != ACCESS_LOADS;
	struct volume *volume = state;
	void *addr;

	if (checked_on(volume, volume->calls.map(volume->vol, &addr, bytes, 0,
						 writable ? PMRAID_MAP_WRITE : 0)))
		return -1;
	volume->map = addr;
	/* The resync works in whole huge pages. */
	volume->map_bytes = (bytes + 2 * MIB - 1) / (2 * MIB) * (2 * MIB);
	prefault(volume->map, bytes, writable);
	if (!writable) {
		ops->read = load;
		return 0;
	}
	ops->write = access == ACCESS_STORES	    ? store_and_persist
		     : access == ACCESS_UNPERSISTED ? store
						    : copy;
	ops->writev = access == ACCESS_STORES ? store_batch : NULL;
	return find_primary(volume);
}

int volume_unmap(void *state)
{
	const struct volume *volume = state;

	return checked_on(volume, volume->calls.unmap(volume->vol, volume->map));
}

int volume_resync(void *state, uint64_t *bytes)
{
	const struct volume *volume = state;

	*bytes = volume->map_bytes;
	return checked_on(volume, volume->calls.wait(volume->vol, -1));
}

// SPDX-License-Identifier: BSD-3-Clause
/*
 * Level 5 as one would build it from ISA-L and libpmem2, for one thread: the same layout as ours,
 * but no lock and no log, so the write hole is open. ISA-L has no fences, so it computes in the
 * cache and libpmem2 stores.
 */
#include <isa-l/raid.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "mapping.h"
#include "subject.h"
#include "workload.h"

/* Constants, as in a program written for one array, so that it pays for no division. */
#define MEMBERS 5
#define CHUNK_BYTES (64 * KIB)
/* How much a rebuild computes at once: little enough to stay in the first-level cache. */
#define STEP_BYTES (4 * KIB)
#define STREAM (PMEM2_F_MEM_NONTEMPORAL | PMEM2_F_MEM_NODRAIN)

struct array {
	struct mapping members[MEMBERS];
	uint64_t member_bytes;
	unsigned char *computed;
	bool degraded;
};

static const struct layout shape = {
	.level = PMRAID_LEVEL_5,
	.members = MEMBERS,
	.data_members = MEMBERS - 1,
	.chunk_bytes = CHUNK_BYTES,
};

static uint64_t array_footprint_bytes(const struct subject_setup *setup)
{
	return setup->working_set_bytes / (MEMBERS - 1) * MEMBERS;
}

static int array_close(void *state)
{
	struct array *array = state;
	int err = 0;

	for (unsigned slot = 0; slot < MEMBERS; slot++)
		err |= mapping_end(&array->members[slot]);
	free(array->computed);
	free(array);
	return err;
}

static int array_open(void **state, const char *dir, const struct subject_setup *setup)
{
	struct array *array = must_have(calloc(1, sizeof(*array)));
	static struct members files;

	array->member_bytes = setup->working_set_bytes / (MEMBERS - 1);
	array->computed = buffer_new(CHUNK_BYTES);
	members_list(&files, dir, MEMBERS);
	for (unsigned slot = 0; slot < MEMBERS; slot++) {
		if (mapping_make(&array->members[slot], files.list[slot], array->member_bytes,
				 setup->on_tmpfs)) {
			array_close(array);
			return -1;
		}
	}
	*state = array;
	return 0;
}

static int generate(int count, size_t len, void **vectors)
{
	if (!xor_gen(count, (int)len, vectors))
		return 0;
	complain("ISA-L refused to compute %zu bytes of parity", len);
	return -1;
}

static int compute_lost(const struct array *array, void *to, size_t len, uint64_t offset)
{
	void *vectors[MEMBERS];
	int count = 0;

	for (unsigned slot = 0; slot < MEMBERS; slot++)
		if (slot != LOST_SLOT)
			vectors[count++] = array->members[slot].base + offset;
	vectors[count++] = to;
	return generate(count, len, vectors);
}

static size_t part_in_chunk(size_t len, uint64_t offset)
{
	size_t room = CHUNK_BYTES - offset % CHUNK_BYTES;

	return len < room ? len : room;
}

static int array_read(void *state, void *buf, size_t len, uint64_t offset)
{
	const struct array *array = state;

	for (size_t done = 0, part; done < len; done += part) {
		struct place place = layout_place(&shape, offset + done);
		unsigned char *to = (unsigned char *)buf + done;

		part = part_in_chunk(len - done, offset + done);
		if (!array->degraded || place.slot != LOST_SLOT)
			memcpy(to, array->members[place.slot].base + place.offset, part);
		else if (compute_lost(array, to, part, place.offset))
			return -1;
	}
	return 0;
}

static int array_write(void *state, const void *buf, size_t len, uint64_t offset, unsigned flags)
{
	const struct array *array = state;
	const struct mapping *any = array->members;

	(void)flags;
	for (size_t done = 0, part; done < len; done += part) {
		struct place place = layout_place(&shape, offset + done);
		void *data = array->members[place.slot].base + place.offset;
		void *parity = array->members[place.parity_slot].base + place.offset;
		void *vectors[] = { data, parity, (unsigned char *)buf + done, array->computed };

		part = part_in_chunk(len - done, offset + done);
		if (generate(4, part, vectors))
			return -1;
		any->copy(data, vectors[2], part, STREAM);
		any->copy(parity, array->computed, part, STREAM);
	}
	any->drain(); /* data and parity are durable before the write returns */
	return 0;
}

static int array_degrade(void *state)
{
	struct array *array = state;
	const struct mapping *lost = &array->members[LOST_SLOT];

	/* The member's old bytes must not let a check pass. */
	pmem2_get_memset_fn(lost->map)(lost->base, 0, array->member_bytes, PMEM2_F_MEM_NONTEMPORAL);
	array->degraded = true;
	return 0;
}

static int array_rebuild(void *state, uint64_t *written_bytes)
{
	struct array *array = state;
	const struct mapping *lost = &array->members[LOST_SLOT];

	for (uint64_t at = 0; at < array->member_bytes; at += STEP_BYTES) {
		if (compute_lost(array, array->computed, STEP_BYTES, at))
			return -1;
		lost->copy(lost->base + at, array->computed, STEP_BYTES, STREAM);
	}
	lost->drain(); /* the member is durable before it is used again */
	array->degraded = false;
	*written_bytes = array->member_bytes;
	return 0;
}

static int array_scrub(void *state, uint64_t *read_bytes)
{
	const struct array *array = state;

	for (uint64_t at = 0; at < array->member_bytes; at += CHUNK_BYTES) {
		void *vectors[MEMBERS];

		for (unsigned slot = 0; slot < MEMBERS; slot++)
			vectors[slot] = array->members[slot].base + at;
		if (xor_check(MEMBERS, CHUNK_BYTES, vectors)) {
			complain("ISA-L found wrong parity in its own array; please report it");
			return -1;
		}
	}
	*read_bytes = array->member_bytes * MEMBERS;
	return 0;
}

const struct subject_ops subject_isal = {
	.name = "ISA-L",
	.footprint_bytes = array_footprint_bytes,
	.open = array_open,
	.read = array_read,
	.write = array_write,
	.degrade = array_degrade,
	.replace = array_degrade,
	.rebuild = array_rebuild,
	.scrub = array_scrub,
	.close = array_close,
};

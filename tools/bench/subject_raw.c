// SPDX-License-Identifier: BSD-3-Clause
/* No RAID: libpmem2's non-temporal copy and drain to one mapping, and memcpy() from it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "mapping.h"
#include "subject.h"

static uint64_t raw_footprint_bytes(const struct subject_setup *setup)
{
	return setup->working_set_bytes;
}

static int raw_open(void **state, const char *dir, const struct subject_setup *setup)
{
	struct mapping *raw = must_have(calloc(1, sizeof(*raw)));
	char path[SCRATCH_FILE_PATH_BYTES];

	(void)snprintf(path, sizeof(path), "%s/raw", dir);
	if (mapping_make(raw, path, setup->working_set_bytes, setup->on_tmpfs)) {
		free(raw);
		return -1;
	}
	*state = raw;
	return 0;
}

static int raw_read(void *state, void *buf, size_t len, uint64_t offset)
{
	const struct mapping *raw = state;

	memcpy(buf, raw->base + offset, len);
	return 0;
}

static int raw_write(void *state, const void *buf, size_t len, uint64_t offset, unsigned flags)
{
	const struct mapping *raw = state;

	(void)flags;
	/* Without PMEM2_F_MEM_NODRAIN, the copy ends with the drain. */
	raw->copy(raw->base + offset, buf, len, PMEM2_F_MEM_NONTEMPORAL);
	return 0;
}

static int raw_close(void *state)
{
	int err = mapping_end(state);

	free(state);
	return err;
}

const struct subject_ops subject_raw = {
	.name = "raw",
	.footprint_bytes = raw_footprint_bytes,
	.open = raw_open,
	.read = raw_read,
	.write = raw_write,
	.close = raw_close,
};

struct pair {
	struct mapping from, to;
	uint64_t bytes;
};

static uint64_t pair_footprint_bytes(const struct subject_setup *setup)
{
	return 2 * setup->working_set_bytes;
}

static int pair_close(void *state)
{
	struct pair *pair = state;
	int err = mapping_end(&pair->from) | mapping_end(&pair->to);

	free(pair);
	return err;
}

static int pair_open(void **state, const char *dir, const struct subject_setup *setup)
{
	struct pair *pair = must_have(calloc(1, sizeof(*pair)));
	char from[SCRATCH_FILE_PATH_BYTES], to[SCRATCH_FILE_PATH_BYTES];

	pair->bytes = setup->working_set_bytes;
	(void)snprintf(from, sizeof(from), "%s/from", dir);
	(void)snprintf(to, sizeof(to), "%s/to", dir);
	if (mapping_make(&pair->from, from, pair->bytes, setup->on_tmpfs) ||
	    mapping_make(&pair->to, to, pair->bytes, setup->on_tmpfs)) {
		(void)pair_close(pair);
		return -1;
	}
	*state = pair;
	return 0;
}

static int pair_read(void *state, void *buf, size_t len, uint64_t offset)
{
	return raw_read(&((struct pair *)state)->to, buf, len, offset);
}

static int pair_write(void *state, const void *buf, size_t len, uint64_t offset, unsigned flags)
{
	return raw_write(&((struct pair *)state)->from, buf, len, offset, flags);
}

static int pair_resync(void *state, uint64_t *bytes)
{
	struct pair *pair = state;

	*bytes = pair->bytes;
	return raw_write(&pair->to, pair->from.base, pair->bytes, 0, 0);
}

const struct subject_ops subject_raw_copy = {
	.name = "raw copy",
	.footprint_bytes = pair_footprint_bytes,
	.open = pair_open,
	.read = pair_read,
	.write = pair_write,
	.resync = pair_resync,
	.close = pair_close,
};

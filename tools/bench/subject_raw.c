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

// SPDX-License-Identifier: BSD-3-Clause
/* No RAID: libpmem2's non-temporal copy and drain to one mapping, and memcpy() from it. */
#include <errno.h>
#include <fcntl.h>
#include <libpmem2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"
#include "scratch.h"
#include "subject.h"

#define FORCE_GRANULARITY "PMEM2_FORCE_GRANULARITY"

struct raw {
	struct pmem2_map *map;
	unsigned char *base;
	pmem2_memcpy_fn copy;
};

static uint64_t raw_footprint_bytes(const struct subject_setup *setup)
{
	return setup->working_set_bytes;
}

/*
 * On tmpfs libpmem2 would call msync(), where libpmraid runs its code for persistent memory, so it
 * is told to do the same. The variable is set for this call alone: libpmraid never sees it.
 */
static int map_like_pmem(struct pmem2_map **map, const struct pmem2_config *config,
			 const struct pmem2_source *source, bool on_tmpfs)
{
	int err;

	if (!on_tmpfs)
		return pmem2_map_new(map, config, source);
	(void)setenv(FORCE_GRANULARITY, "CACHE_LINE", 1); /* if this fails, so does the map */
	err = pmem2_map_new(map, config, source);
	(void)unsetenv(FORCE_GRANULARITY);
	return err;
}

static int map_file(struct pmem2_map **map, int fd, bool on_tmpfs)
{
	struct pmem2_config *config = NULL;
	struct pmem2_source *source = NULL;
	int err = pmem2_config_new(&config);

	if (!err)
		err = pmem2_config_set_required_store_granularity(config,
								  PMEM2_GRANULARITY_CACHE_LINE);
	if (!err)
		err = pmem2_source_from_fd(&source, fd);
	if (!err)
		err = map_like_pmem(map, config, source, on_tmpfs);

	if (err == PMEM2_E_GRANULARITY_NOT_SUPPORTED)
		complain("the directory is on neither tmpfs nor a DAX mount; "
			 "name one that is with --dir");
	else if (err)
		complain("libpmem2 cannot map its file: %s", pmem2_errormsg());
	if (source)
		pmem2_source_delete(&source);
	if (config)
		pmem2_config_delete(&config);
	return err ? -1 : 0;
}

static int map_new_file(struct pmem2_map **map, const char *dir, const struct subject_setup *setup)
{
	char path[SCRATCH_FILE_PATH_BYTES];
	int fd, err;

	(void)snprintf(path, sizeof(path), "%s/raw", dir);
	fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0) {
		complain("cannot make %s: %s", path, strerror(errno));
		return -1;
	}
	err = posix_fallocate(fd, 0, (off_t)setup->working_set_bytes);
	if (err)
		complain("cannot allocate %s: %s; choose a smaller --working-set", path,
			 strerror(err));
	else
		err = map_file(map, fd, setup->on_tmpfs);
	close(fd);
	return err ? -1 : 0;
}

static void prefault(volatile unsigned char *base, uint64_t len)
{
	uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);

	for (uint64_t at = 0; at < len; at += page_bytes)
		base[at] = 0;
}

static int raw_open(void **state, const char *dir, const struct subject_setup *setup)
{
	struct raw *raw = calloc(1, sizeof(*raw));

	if (!raw) {
		complain("out of memory");
		return -1;
	}
	if (map_new_file(&raw->map, dir, setup)) {
		free(raw);
		return -1;
	}
	raw->base = pmem2_map_get_address(raw->map);
	raw->copy = pmem2_get_memcpy_fn(raw->map);
	prefault(raw->base, setup->working_set_bytes);
	*state = raw;
	return 0;
}

static int raw_read(void *state, void *buf, size_t len, uint64_t offset)
{
	const struct raw *raw = state;

	memcpy(buf, raw->base + offset, len);
	return 0;
}

static int raw_write(void *state, const void *buf, size_t len, uint64_t offset)
{
	const struct raw *raw = state;

	/* Without PMEM2_F_MEM_NODRAIN, the copy ends with the drain. */
	raw->copy(raw->base + offset, buf, len, PMEM2_F_MEM_NONTEMPORAL);
	return 0;
}

static int raw_close(void *state)
{
	struct raw *raw = state;
	int err = pmem2_map_delete(&raw->map);

	if (err)
		complain("libpmem2 cannot unmap its file: %s", pmem2_errormsg());
	free(raw);
	return err ? -1 : 0;
}

const struct subject_ops subject_raw = {
	.name = "raw",
	.footprint_bytes = raw_footprint_bytes,
	.open = raw_open,
	.read = raw_read,
	.write = raw_write,
	.close = raw_close,
};

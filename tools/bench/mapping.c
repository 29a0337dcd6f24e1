// SPDX-License-Identifier: BSD-3-Clause
#include "mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"

#define FORCE_GRANULARITY "PMEM2_FORCE_GRANULARITY"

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

static void prefault(volatile unsigned char *base, uint64_t len)
{
	uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);

	for (uint64_t at = 0; at < len; at += page_bytes)
		base[at] = 0;
}

int mapping_make(struct mapping *mapping, const char *path, uint64_t bytes, bool on_tmpfs)
{
	int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600), err;

	if (fd < 0) {
		complain("cannot make %s: %s", path, strerror(errno));
		return -1;
	}
	err = posix_fallocate(fd, 0, (off_t)bytes);
	if (err)
		complain("cannot allocate %s: %s; choose a smaller --working-set", path,
			 strerror(err));
	else
		err = map_file(&mapping->map, fd, on_tmpfs);
	close(fd);
	if (err)
		return -1;
	mapping->base = pmem2_map_get_address(mapping->map);
	mapping->copy = pmem2_get_memcpy_fn(mapping->map);
	mapping->drain = pmem2_get_drain_fn(mapping->map);
	prefault(mapping->base, bytes);
	return 0;
}

int mapping_end(struct mapping *mapping)
{
	if (!mapping->map || !pmem2_map_delete(&mapping->map))
		return 0;
	complain("libpmem2 cannot unmap its file: %s", pmem2_errormsg());
	return -1;
}

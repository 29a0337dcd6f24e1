/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/cover.h"

#include <sys/mman.h>
#include <unistd.h>

#include "io/stand_in.h"

bool map_memfd(const struct map *map, struct range range, int fd, uint64_t fd_offset)
{
	char *addr = map_address_of(map, range.start);

	if (mmap(addr, range.end - range.start, PROT_READ | (map->writable ? PROT_WRITE : 0),
		 MAP_SHARED | MAP_FIXED, fd, (off_t)fd_offset) == MAP_FAILED)
		return false;
	(void)madvise(addr, range.end - range.start, MADV_DONTFORK);
	return true;
}

/*
 * A mapping past the end of a file gives SIGBUS. Stand-ins come and go, so their covers are of one
 * file and in the volume's order, which lets Linux join the mappings again.
 */
int map_cover(const struct pmraid *vol, const struct map *map, struct range range)
{
	const struct stand_ins *stand_ins = atomic_load(&vol->stand_ins);
	int fd = stand_ins ? stand_ins->fd : memfd_create("pmraid-lost", MFD_CLOEXEC);
	bool covered = fd >= 0 && map_memfd(map, range, fd, ALL_STAND_IN_BYTES + range.start);

	if (fd >= 0 && !stand_ins)
		close(fd);
	return covered || !mprotect(map_address_of(map, range.start), range.end - range.start,
				    PROT_NONE)
		       ? 0
		       : -errno;
}

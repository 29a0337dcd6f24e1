// SPDX-License-Identifier: BSD-3-Clause
/* The open fuzzer's member files, and the patches that its input lays over them. */
#include "overlay.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct area place_area(unsigned place)
{
	if (place >= PLACE_LANE)
		return (struct area){ default_areas[AREA_LANES].offset +
					      (place - PLACE_LANE) * LANE_BYTES,
				      LANE_BYTES };
	if (place >= PLACE_CELL)
		return (struct area){ default_areas[AREA_LOG].offset +
					      (place - PLACE_CELL) * CELL_BYTES,
				      CELL_BYTES };
	if (place == PLACE_DIRTY_MAP)
		return default_areas[AREA_DIRTY_MAP];
	return (struct area){ place * SUPERBLOCK_BYTES, SUPERBLOCK_BYTES };
}

const uint8_t *patch_next(const uint8_t *data, size_t size, size_t *at, struct patch *patch)
{
	size_t start = *at + sizeof(*patch);

	if (start > size)
		return NULL;
	memcpy(patch, data + *at, sizeof(*patch));
	patch->place %= PLACE_COUNT;
	patch->len = (uint16_t)min64(patch->len, size - start);
	*at = start + patch->len;
	return data + start;
}

void members_make(struct members *members)
{
	const char *dir = getenv("PMRAID_FUZZ_DIR");

	if (!dir) {
		fputs("set PMRAID_FUZZ_DIR to an empty directory on tmpfs\n", stderr);
		exit(1);
	}
	for (unsigned i = 0; i < OVERLAY_MEMBERS; i++) {
		int fd;

		snprintf(members->paths[i], PATH_MAX, "%s/member%u", dir, i);
		members->list[i] = members->paths[i];
		fd = open(members->list[i], O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
		require(fd >= 0 && !ftruncate(fd, OVERLAY_MEMBER_BYTES));
		members->bytes[i] =
			mmap(NULL, OVERLAY_MEMBER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		require(members->bytes[i] != MAP_FAILED);
		close(fd);
	}
}

void members_unmap(struct members *members)
{
	for (unsigned i = 0; i < OVERLAY_MEMBERS; i++)
		munmap(members->bytes[i], OVERLAY_MEMBER_BYTES);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * mapping-application VOLUME: holds the volume, and carries out an order for each line of standard
 * input. It answers each in the file "done": "ok", or the library's message.
 *
 *   map, unmap   the whole volume, for stores
 *   store        "stored" at 16 MiB, and nothing more
 *   persist      "persisted" at 8 MiB, with a persist
 *   copy         the same by pmraid_copy(), which is safe on a revoked map
 *   slow, fast   limit repairs to a rate at which none ends, and lift the limit
 */
#include <libpmraid.h>
#include <stdio.h>
#include <string.h>

#define PERSISTED_AT (8 << 20)
#define STORED_AT (16 << 20)
#define SLOW_RATE 4096

static int obey(struct pmraid *vol, const char *order)
{
	static const char stored[] = "stored", persisted[] = "persisted";
	static void *map;

	if (!strcmp(order, "map\n"))
		return pmraid_map(vol, &map, pmraid_size(vol), 0, PMRAID_MAP_WRITE);
	if (!strcmp(order, "slow\n") || !strcmp(order, "fast\n"))
		return pmraid_limit_rate(vol, order[0] == 's' ? SLOW_RATE : 0);
	if (!map)
		return -1;
	if (!strcmp(order, "unmap\n"))
		return pmraid_unmap(vol, map);
	if (!strcmp(order, "copy\n"))
		return pmraid_copy(vol, (char *)map + PERSISTED_AT, persisted, sizeof(persisted));
	if (!strcmp(order, "store\n")) {
		memcpy((char *)map + STORED_AT, stored, sizeof(stored));
		return 0;
	}
	if (strcmp(order, "persist\n"))
		return -1;
	memcpy((char *)map + PERSISTED_AT, persisted, sizeof(persisted));
	return pmraid_persist(vol, (char *)map + PERSISTED_AT, sizeof(persisted));
}

int main(int argc, char **argv)
{
	struct pmraid *vol;
	char order[32];

	if (argc != 2 || pmraid_open(&vol, (const char *const *)argv + 1, 1, NULL))
		return 1;
	while (fgets(order, sizeof(order), stdin)) {
		const char *answer = obey(vol, order) ? pmraid_errormsg() : "ok";
		FILE *file = fopen("answer", "we");

		if (!file)
			return 1;
		fprintf(file, "%s\n", answer);
		if (fclose(file) || rename("answer", "done"))
			return 1;
	}
	return pmraid_close(vol) != 0;
}

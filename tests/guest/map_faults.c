/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * map_faults store|load OFFSET LENGTH MEMBER...: prints the page faults taken to map a range, and
 * to fill it with the letter m or to see that it is so filled.
 */
#include <libpmraid.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static long faults(void)
{
	struct rusage usage;

	if (getrusage(RUSAGE_THREAD, &usage))
		abort();
	return usage.ru_minflt + usage.ru_majflt;
}

static int fill(struct pmraid *vol, size_t len, uint64_t offset)
{
	long before = faults();
	void *addr;

	if (pmraid_map(vol, &addr, len, offset, PMRAID_MAP_WRITE))
		return 1;
	memset(addr, 'm', len);
	printf("%ld\n", faults() - before);
	return pmraid_persist(vol, addr, len) || pmraid_unmap(vol, addr);
}

static int check(struct pmraid *vol, size_t len, uint64_t offset)
{
	long before = faults();
	char *bytes;

	if (pmraid_map(vol, (void **)&bytes, len, offset, 0))
		return 1;
	if (bytes[0] != 'm' || memcmp(bytes, bytes + 1, len - 1)) {
		fprintf(stderr, "the map shows other bytes\n");
		exit(1);
	}
	printf("%ld\n", faults() - before);
	return pmraid_unmap(vol, bytes);
}

int main(int argc, char *argv[])
{
	struct pmraid *vol;

	if (argc < 5) {
		fprintf(stderr, "usage: map_faults store|load OFFSET LENGTH MEMBER...\n");
		return 64;
	}
	if (pmraid_open(&vol, (const char *const *)&argv[4], (size_t)argc - 4, NULL) ||
	    (strcmp(argv[1], "load") ? fill : check)(vol, strtoull(argv[3], NULL, 10),
						     strtoull(argv[2], NULL, 10)) ||
	    pmraid_close(vol)) {
		fprintf(stderr, "%s\n", pmraid_errormsg());
		return 1;
	}
	return 0;
}

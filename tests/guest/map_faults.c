/* SPDX-License-Identifier: BSD-3-Clause */
/* map_faults OFFSET LENGTH MEMBER...: prints the page faults taken to map a range and fill it. */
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

int main(int argc, char *argv[])
{
	struct pmraid *vol;

	if (argc < 4) {
		fprintf(stderr, "usage: map_faults OFFSET LENGTH MEMBER...\n");
		return 64;
	}
	if (pmraid_open(&vol, (const char *const *)&argv[3], (size_t)argc - 3, NULL) ||
	    fill(vol, strtoull(argv[2], NULL, 10), strtoull(argv[1], NULL, 10)) ||
	    pmraid_close(vol)) {
		fprintf(stderr, "%s\n", pmraid_errormsg());
		return 1;
	}
	return 0;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* last_scrub VOLUME: prints when it was last scrubbed, in seconds since 1970; 0 for never. */
#include <inttypes.h>
#include <libpmraid.h>
#include <stdio.h>

int main(int argc, const char *argv[])
{
	const struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = PMRAID_OPEN_INSPECT };
	struct pmraid_info info = { .sz = sizeof(info) };
	struct pmraid *vol = NULL;

	if (pmraid_open(&vol, argv + 1, (size_t)argc - 1, &opts) || pmraid_get_info(vol, &info)) {
		(void)fprintf(stderr, "%s\n", pmraid_errormsg());
		return 1;
	}
	printf("%" PRIu64 "\n", info.scrubbed);
	return pmraid_close(vol) != 0;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* A program that is both C99 and C++. It stores a string, and prints its header's version. */
#include <libpmraid.h>

#include <stdio.h>
#include <string.h>

#if PMRAID_VERSION_NUMBER !=                                                                       \
	PMRAID_VERSION_OF(PMRAID_VERSION_MAJOR, PMRAID_VERSION_MINOR, PMRAID_VERSION_PATCH)
#error "the header's version macros disagree"
#endif
#if PMRAID_VERSION_OF(0, 999, 999) >= PMRAID_VERSION_OF(1, 0, 0)
#error "a later version must have a higher number"
#endif

/* The library has an internal function of this name, which must not clash with a program's. */
int set_error(void);

int set_error(void)
{
	fprintf(stderr, "%s\n", pmraid_errormsg());
	return 1;
}

int main(int argc, char *argv[])
{
	static const char text[] = "kept";
	struct pmraid_create_opts opts;
	char back[sizeof(text)];
	struct pmraid *vol;

	if (argc != 2)
		return 64;
	memset(&opts, 0, sizeof(opts));
	opts.sz = sizeof(opts);
	opts.level = PMRAID_LEVEL_0;
	opts.member_bytes = 32 << 20;
	if (pmraid_create(&vol, (const char *const *)&argv[1], 1, &opts) ||
	    pmraid_write(vol, text, sizeof(text), 0, 0) ||
	    pmraid_read(vol, back, sizeof(back), 0) || pmraid_close(vol))
		return set_error();
	printf("%d.%d.%d\n", PMRAID_VERSION_MAJOR, PMRAID_VERSION_MINOR, PMRAID_VERSION_PATCH);
	return memcmp(text, back, sizeof(text)) || strcmp(pmraid_version(), PMRAID_VERSION);
}

/* SPDX-License-Identifier: BSD-3-Clause */
#include "faults.h"

#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

void create_filled(struct fixture *fix, enum pmraid_level level, unsigned members)
{
	fix->shape = (struct shape){ .level = level,
				     .members = members,
				     .page_bytes = fix->shape.page_bytes };
	fixture_use_devices(fix);
	fixture_create(fix);
	model_write(fix, FILLED_BYTES, 0, 0);
}

void assert_whole(struct fixture *fix)
{
	struct pmraid_progress progress = { .sz = sizeof(progress) };

	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_HEALTHY);
	assert_int_equal(volume_info(fix->vol).lost_bytes, 0);
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		assert_int_equal(member_info(fix->vol, slot).bad_bytes, 0);
	assert_ok(pmraid_scrub(fix->vol, 0));
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_ok(pmraid_get_progress(fix->vol, &progress));
	assert_int_equal(progress.mismatched_bytes, 0);
	model_check(fix, FILLED_BYTES, 0);
}

bool sysfs_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool taken = fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text);

	if (fd >= 0)
		close(fd);
	return taken;
}

void list_bad_sector(const char *path, uint64_t offset)
{
	struct fiemap *map = must_alloc(sizeof(*map) + sizeof(map->fm_extents[0]));
	const struct fiemap_extent *extent = map->fm_extents;
	int fd = assert_sys(open(path, O_RDONLY | O_CLOEXEC));
	char list[64], entry[32];
	struct stat status;

	map->fm_start = offset;
	map->fm_length = SECTOR_BYTES;
	map->fm_extent_count = 1;
	assert_sys(ioctl(fd, FS_IOC_FIEMAP, map));
	assert_int_equal(map->fm_mapped_extents, 1);
	assert_sys(fstat(fd, &status));
	(void)snprintf(list, sizeof(list), "/sys/dev/block/%u:%u/badblocks", major(status.st_dev),
		       minor(status.st_dev));
	(void)snprintf(entry, sizeof(entry), "%llu 1\n",
		       (extent->fe_physical + offset - extent->fe_logical) / SECTOR_BYTES);
	assert_true(sysfs_write(list, entry));
	close(fd);
	free(map);
}

char *find_mapped(const char *path, uint64_t offset)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[SCRATCH_PATH_BYTES * 2];
	void *base = NULL;

	if (!maps)
		fail_test("cannot list the mappings");
	while (!base && fgets(line, sizeof(line), maps))
		if (strstr(line, path))
			assert_int_equal(sscanf(line, "%p", &base), 1);
	(void)fclose(maps);
	if (!base)
		fail_test("%s is not mapped", path);
	return (char *)base + offset;
}

int run_named_test(int argc, char *argv[], const struct CMUnitTest *tests, size_t count)
{
	for (size_t i = 0; argc == 2 && i < count; i++)
		if (strcmp(argv[1], tests[i].name) == 0)
			return _cmocka_run_group_tests(argv[0], &tests[i], 1, NULL, NULL);
	fprintf(stderr, "Inside the guest, name one of these tests:\n");
	for (size_t i = 0; i < count; i++)
		fprintf(stderr, "  %s\n", tests[i].name);
	return 64;
}

/* SPDX-License-Identifier: BSD-3-Clause */
#include "images.h"

#include <dirent.h>
#include <string.h>

struct path image_path(const struct fixture *fix)
{
	return path_join(fix->dir.text, "image");
}

struct pmraid *open_tool(struct fixture *fix)
{
	const char *dir = fix->dir.text;
	struct pmraid *tool;

	assert_ok(open_members(&tool, &dir, 1, PMRAID_OPEN_CONTROL | PMRAID_OPEN_DEGRADED));
	assert_true(volume_info(tool).live);
	return tool;
}

static int on_progress(void *arg, uint64_t done_bytes, uint64_t total_bytes)
{
	struct attempt *attempt = arg;

	assert_true(done_bytes <= total_bytes && total_bytes >= attempt->fix->size / 2);
	if (!attempt->midway || attempt->was_midway || done_bytes < attempt->fix->size / 3)
		return 0;
	attempt->was_midway = true;
	return attempt->midway(attempt);
}

static void on_lost(void *arg, uint64_t offset, uint64_t len)
{
	struct attempt *attempt = arg;

	assert_true(attempt->skipped_count < MOST_SKIPPED);
	attempt->skipped[attempt->skipped_count].offset = offset;
	attempt->skipped[attempt->skipped_count++].len = len;
}

static int is_image(const struct dirent *entry)
{
	return !strcmp(entry->d_name, "image") || strstr(entry->d_name, "partial");
}

static int count_images(const struct fixture *fix)
{
	struct dirent **entries;
	int count = assert_sys(scandir(fix->dir.text, &entries, is_image, NULL));

	for (int i = 0; i < count; i++)
		free(entries[i]);
	free((void *)entries);
	return count;
}

int try_backup(struct attempt *attempt)
{
	const struct pmraid_backup_opts opts = { .sz = sizeof(opts),
						 .flags = attempt->flags,
						 .bytes_per_second = attempt->rate,
						 .progress = on_progress,
						 .progress_arg = attempt,
						 .lost = on_lost,
						 .lost_arg = attempt };
	struct fixture *fix = attempt->fix;
	struct pmraid *tool = attempt->as_tool ? open_tool(fix) : NULL;
	int rc;

	attempt->report.sz = sizeof(attempt->report);
	attempt->was_midway = false;
	attempt->skipped_count = 0;
	rc = pmraid_backup(tool ? tool : fix->vol, image_path(fix).text, &opts, &attempt->report);
	assert_ok(pmraid_close(tool));
	assert_int_equal(count_images(fix), !rc);
	if (!rc) {
		assert_int_equal(attempt->was_midway, attempt->midway != NULL);
		assert_int_equal(attempt->report.size_bytes, fix->size);
	}
	return rc;
}

uint8_t *take_image(struct fixture *fix)
{
	uint8_t *bytes = malloc(fix->size);

	assert_non_null(bytes);
	assert_int_equal(file_size(image_path(fix).text), fix->size);
	file_read(image_path(fix).text, bytes, fix->size, 0);
	assert_sys(unlink(image_path(fix).text));
	return bytes;
}

void assert_image_is_model(const struct attempt *attempt)
{
	struct fixture *fix = attempt->fix;
	uint8_t *image = take_image(fix);
	uint64_t lost_bytes = 0;

	for (unsigned i = 0; i < attempt->skipped_count; i++) {
		uint64_t offset = attempt->skipped[i].offset, len = attempt->skipped[i].len;

		for (uint64_t at = offset; at < offset + len; at++)
			assert_int_equal(image[at], 0);
		memcpy(image + offset, fix->model + offset, len);
		lost_bytes += len;
	}
	assert_int_equal(attempt->report.lost_bytes, lost_bytes);
	model_compare(fix, image, fix->size, 0);
	free(image);
}

void assert_backs_up(struct fixture *fix, bool as_tool)
{
	struct attempt attempt = { .fix = fix, .as_tool = as_tool };

	assert_ok(try_backup(&attempt));
	assert_image_is_model(&attempt);
}

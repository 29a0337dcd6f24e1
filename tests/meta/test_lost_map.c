/* SPDX-License-Identifier: BSD-3-Clause */
/* One lost range slows only the reads and writes that are near it. */
#include <time.h>

#include "volume/volume.h"

#include "inject.h"
#include "model.h"

#define LOST_AT (UINT64_C(1) << 20)
#define NEAR_BYTES (UINT64_C(64) << 10)
#define PATIENCE_SECONDS 20

static const struct shape shapes[] = {
	{ .level = PMRAID_LEVEL_LINEAR, .members = 4, .quick = true },
	{ .level = PMRAID_LEVEL_1, .members = 2, .quick = true },
};

static void *touch_all_but_near(void *arg)
{
	struct fixture *fix = arg;
	char byte;

	for (uint64_t at = 0; at < fix->size; at += PAGE_BYTES)
		if (at - LOST_AT >= NEAR_BYTES && (pmraid_read(fix->vol, &byte, 1, at) ||
						   (!fix->vol->geometry->groups->tolerance &&
						    pmraid_write(fix->vol, &byte, 1, at, 0))))
			return NULL;
	return fix;
}

static void io_elsewhere_takes_no_lock(void **state)
{
	struct fixture *fix = *state;
	struct timespec deadline = { .tv_sec = time(NULL) + PATIENCE_SECONDS };
	char pages[3 * PAGE_BYTES];
	void *result = NULL;
	pthread_t thread;
	int late;

	sigbus_use_library();
	assert_ok(fixture_try_create(fix, PMRAID_OPEN_NO_THREAD));
	for (unsigned slot = 0; slot < fix->vol->geometry->groups->width; slot++)
		poison_file(fix->members[slot], member_info(fix->vol, slot).data_offset + LOST_AT);
	assert_refused(pmraid_read(fix->vol, pages, 1, LOST_AT), EIO);
	assert_int_equal(volume_info(fix->vol).lost_bytes, PAGE_BYTES);

	for (unsigned i = 0; i < fix->vol->geometry->group_count; i++)
		group_lock_all(&fix->vol->geometry->groups[i]);
	assert_int_equal(pthread_create(&thread, NULL, touch_all_but_near, fix), 0);
	late = pthread_timedjoin_np(thread, &result, &deadline);
	for (unsigned i = 0; i < fix->vol->geometry->group_count; i++)
		group_unlock_all(&fix->vol->geometry->groups[i]);
	if (late)
		pthread_join(thread, NULL);
	assert_int_equal(late, 0);
	assert_non_null(result);

	/* A read that starts far from the lost range still fails there. */
	assert_refused(pmraid_read(fix->vol, pages, sizeof(pages), LOST_AT - PAGE_BYTES), EIO);
	assert_message_has("offset 1048576,");
	model_write(fix, sizeof(pages), LOST_AT - PAGE_BYTES, 0);
	model_check(fix, sizeof(pages), LOST_AT - PAGE_BYTES);
	assert_int_equal(volume_info(fix->vol).lost_bytes, 0);
}

int main(void)
{
	sigbus_setup();
	return RUN_FOR_SHAPES(io_elsewhere_takes_no_lock, shapes) != 0;
}

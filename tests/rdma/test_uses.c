/* SPDX-License-Identifier: BSD-3-Clause */
/* All that a volume can do, with an RDMA member in it. */
#include <unistd.h>

#include "process.h"
#include "reshape.h"
#include "rig.h"

static void check_alone(struct rig *rig, uint64_t slots)
{
	assert_ok(rig_try_open(rig, slots, PMRAID_OPEN_DEGRADED | PMRAID_OPEN_READONLY));
	model_check_windows(rig->fix);
}

static void a_dry_run_and_a_refusal_change_nothing(void **state)
{
	struct rig *rig = *state;
	const char *file = rig->far->file.text;
	uint64_t digest = file_digest(file);

	far_start(rig->far);
	assert_ok(rig_try_create(rig, PMRAID_LEVEL_1, "LR", PMRAID_CREATE_DRY_RUN));
	assert_int_equal(member_info(rig->fix->vol, 1).persistence, PMRAID_PERSISTENCE_REMOTE);
	fixture_close(rig->fix);
	assert_int_equal(file_digest(file), digest);
	file_write(file, "precious", 8, 5000);
	file_write(file, "rubbish", 7, 20 * MIB);
	digest = file_digest(file);
	assert_refused(rig_try_create(rig, PMRAID_LEVEL_1, "LR", 0), EEXIST);
	assert_int_equal(file_digest(file), digest);
	rig_create(rig, PMRAID_CREATE_FORCE);
	await_mirror(rig);
}

static void level_10_has_a_target_for_each_pair(void **state)
{
	struct rig *rig = *state;

	far_start(rig->far);
	far_start(&rig->second);
	assert_ok(rig_try_create(rig, PMRAID_LEVEL_10, "LRLS", 0));
	model_run(rig->fix, test_rounds(60));
	check_alone(rig, SLOT(1) | SLOT(3));
}

static void two_remote_copies_have_checksums(void **state)
{
	struct rig *rig = *state;

	far_start(rig->far);
	far_start(&rig->second);
	assert_ok(rig_try_create(rig, PMRAID_LEVEL_1, "RS", PMRAID_CREATE_CHECKSUMS));
	model_run(rig->fix, test_rounds(60));
	check_alone(rig, SLOT(0));
	check_alone(rig, SLOT(1));
}

static void a_copy_is_attached_replaced_and_detached(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	struct pmraid *vol;

	far_start(rig->far);
	far_start(&rig->second);
	assert_ok(rig_try_create(rig, PMRAID_LEVEL_1, "LL", 0));
	model_run(fix, 30);
	load_start(&rig->load, fix, MIB, 4 * KIB);
	assert_ok(pmraid_attach(fix->vol, rig->far->uri.text, 0));
	assert_ok(pmraid_wait(fix->vol, -1));
	load_stop(&rig->load);
	await_mirror(rig);

	assert_ok(pmraid_replace(fix->vol, 1, rig->second.uri.text, 0));
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_ok(pmraid_detach(fix->vol, 2));
	fix->members[1] = rig->second.uri.text;
	model_run(fix, 30);
	/* The connection of the detached copy is given up. */
	wait_until(socket_fabric.links == 1);
	fixture_close(fix);
	assert_int_not_equal(open_far(&vol, rig->far->uri.text, 0), -EBUSY);
	assert_ok(pmraid_close(vol));
	check_alone(rig, SLOT(1));
}

static void checksums_mend_either_copy(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	uint64_t data;

	rig_create(rig, PMRAID_CREATE_CHECKSUMS);
	fix->corrupted = true;
	data = member_info(fix->vol, 0).data_offset;
	model_write(fix, MIB, 0, 0);
	scribble(fix->members[0], data + 8 * KIB);
	scribble(rig->far->file.text, data + 200 * KIB);
	model_check(fix, MIB, 0);
	assert_int_equal(member_info(fix->vol, 0).checksum_errors, 1);
	assert_int_equal(rig_scrub(rig), 4 * KIB);
	await_mirror(rig);
}

static void what_a_map_persists_reaches_the_target(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	char *map, there[5000];

	rig_create(rig, 0);
	assert_ok(pmraid_map(fix->vol, (void **)&map, 2 * MIB, 0, PMRAID_MAP_WRITE));
	rng_fill(&fix->rng, fix->model, 3 * sizeof(there));
	memcpy(map, fix->model, 3 * sizeof(there));
	assert_ok(pmraid_persist(fix->vol, map + 1, sizeof(there)));
	file_read(rig->far->file.text, there, sizeof(there),
		  member_info(fix->vol, 1).data_offset + 1);
	model_compare(fix, there, sizeof(there), 1);
	assert_ok(pmraid_unmap(fix->vol, map));
	assert_ok(pmraid_wait(fix->vol, -1));
	await_mirror(rig);
}

static void a_volume_grows_once_the_target_has_more(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;

	rig_create(rig, 0);
	model_write(fix, 5000, 0, 0);
	assert_int_not_equal(try_grow(fix, MEMBER_BYTES + 4 * MIB, 0, 0), 0);
	assert_message_has(rig->far->uri.text);
	far_kill(rig->far);
	file_resize(rig->far->file.text, MEMBER_BYTES + 4 * MIB);
	file_write(rig->far->file.text, "rubbish", 7, MEMBER_BYTES + MIB);
	model_write(fix, 5000, 0, 0);
	far_start(rig->far);
	await_mirror(rig);
	grow(fix, MEMBER_BYTES + 4 * MIB, 0);
	model_write(fix, 5000, fix->size - 5000, 0);
	await_mirror(rig);
}

static void the_far_copy_is_scrubbed_and_backed_up(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	struct path image = path_join(fix->dir.text, "image");
	char *bytes;

	rig_create(rig, 0);
	model_run(fix, 30);
	scribble(rig->far->file.text, 12 * MIB);
	assert_int_equal(rig_scrub(rig), 4 * KIB);
	assert_ok(rig_try_open(rig, SLOT(1), PMRAID_OPEN_DEGRADED | PMRAID_OPEN_READONLY));
	assert_ok(pmraid_backup(fix->vol, image.text, NULL, NULL));
	bytes = must_alloc(fix->size);
	file_read(image.text, bytes, fix->size, 0);
	model_compare(fix, bytes, fix->size, 0);
	free(bytes);
}

static int use_the_inherited_handle(void *arg)
{
	struct fixture *fix = arg;
	char byte = 0;

	if (pmraid_write(fix->vol, &byte, 1, 0, 0) != -EBADF ||
	    pmraid_read(fix->vol, &byte, 1, 0) != -EBADF)
		return 1;
	(void)pmraid_close(fix->vol);
	return 0;
}

static void a_forked_child_does_no_harm(void **state)
{
	struct rig *rig = *state;
	uint64_t epoch;

	rig_create(rig, PMRAID_OPEN_NO_THREAD);
	model_write(rig->fix, 5000, 0, 0);
	epoch = volume_info(rig->fix->vol).epoch;
	assert_int_equal(child_run(use_the_inherited_handle, rig->fix), 0);
	model_write(rig->fix, 5000, 0, 0);
	assert_int_equal(volume_info(rig->fix->vol).epoch, epoch);
	await_mirror(rig);
}

static void *write_until_cancelled(void *arg)
{
	struct fixture *fix = arg;

	while (!pmraid_write(fix->vol, fix->model, 5000, 0, 0))
		pthread_testcancel();
	return NULL;
}

static void a_thread_that_waits_is_cancelled_only_afterwards(void **state)
{
	struct rig *rig = *state;
	uint64_t posted;
	pthread_t thread;
	void *result;

	rig_create(rig, PMRAID_OPEN_NO_THREAD);
	model_write(rig->fix, 5000, 0, 0);
	socket_fabric.cut_off = true;
	posted = socket_fabric.posted_bytes;
	assert_int_equal(pthread_create(&thread, NULL, write_until_cancelled, rig->fix), 0);
	wait_until(socket_fabric.posted_bytes > posted);
	assert_int_equal(pthread_cancel(thread), 0);
	usleep(20000); /* most often it is then asleep in poll() */
	socket_fabric.cut_off = false;
	pthread_join(thread, &result);
	assert_ptr_equal(result, PTHREAD_CANCELED);
	model_write(rig->fix, 5000, 0, 0);
	await_mirror(rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_FOR_BOTH_METHODS(a_dry_run_and_a_refusal_change_nothing),
		RIG_FOR_BOTH_METHODS(level_10_has_a_target_for_each_pair),
		RIG_FOR_BOTH_METHODS(two_remote_copies_have_checksums),
		RIG_FOR_BOTH_METHODS(a_copy_is_attached_replaced_and_detached),
		RIG_FOR_BOTH_METHODS(checksums_mend_either_copy),
		RIG_FOR_BOTH_METHODS(what_a_map_persists_reaches_the_target),
		RIG_FOR_BOTH_METHODS(a_volume_grows_once_the_target_has_more),
		RIG_TEST(the_far_copy_is_scrubbed_and_backed_up),
		RIG_TEST(a_forked_child_does_no_harm),
		RIG_TEST(a_thread_that_waits_is_cancelled_only_afterwards),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

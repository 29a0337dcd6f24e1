/* SPDX-License-Identifier: BSD-3-Clause */
/* A backup on a thread of its own, which is held after its first step until it is to finish. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>

#include "trial.h"

#define PIECE_BYTES (256 * KIB)

static struct run {
	struct pmraid *vol; /* NULL if there is no thread */
	pthread_t thread;
	sem_t stopped; /* it is held, or has ended */
	sem_t released;
	bool was_held;
	struct path image;
	int rc;
	char message[PMRAID_MESSAGE_BYTES];
} run;

static int hold_once(void *arg, uint64_t done_bytes, uint64_t total_bytes)
{
	(void)arg;
	(void)total_bytes;
	if (done_bytes && !run.was_held) {
		run.was_held = true;
		sem_post(&run.stopped);
		sem_wait(&run.released);
	}
	return 0;
}

static void *back_up(void *arg)
{
	const struct pmraid_backup_opts opts = { .sz = sizeof(opts), .progress = hold_once };

	run.rc = pmraid_backup(run.vol, run.image.text, &opts, NULL);
	(void)snprintf(run.message, sizeof(run.message), "%s", pmraid_errormsg());
	sem_post(&run.stopped);
	return arg;
}

void backup_release(void)
{
	if (!run.vol)
		return;
	sem_post(&run.released);
	pthread_join(run.thread, NULL);
	run.vol = NULL;
}

static bool join_backup(struct trial *trial)
{
	backup_release();
	assert_int_equal(file_exists(run.image.text), !run.rc);
	return !run.rc || refused(trial, error_name(-run.rc), run.message);
}

static bool start_backup(struct trial *trial)
{
	run = (struct run){ .vol = trial->fix->vol, .image = new_file(trial) };
	sem_init(&run.stopped, 0, 0);
	sem_init(&run.released, 0, 0);
	assert_int_equal(pthread_create(&run.thread, NULL, back_up, NULL), 0);
	assert_sys(sem_wait(&run.stopped));
	if (run.was_held)
		return true;
	assert_false(join_backup(trial));
	return false;
}

/* A database has no model of its bytes, so the image is restored over later records. */
static void check_by_restoring(struct trial *trial, char *piece)
{
	uint64_t seeds[RECORDS];

	memcpy(seeds, trial->seeds, sizeof(seeds));
	assert_true(trial->owner->write(trial));
	memcpy(trial->seeds, seeds, sizeof(seeds));
	hand_over(trial, &own_handle, false);
	for (uint64_t at = 0; at < trial->fix->size; at += PIECE_BYTES) {
		file_read(run.image.text, piece, PIECE_BYTES, at);
		assert_ok(pmraid_write(trial->fix->vol, piece, PIECE_BYTES, at, 0));
	}
	hand_over(trial, trial->owner, false);
	trial->owner->check(trial);
}

static void check_image(struct trial *trial)
{
	static char piece[PIECE_BYTES];

	assert_int_equal(file_size(run.image.text), trial->fix->size);
	if (trial->owner->is_database) {
		check_by_restoring(trial, piece);
		return;
	}
	for (uint64_t at = 0; at < trial->fix->size; at += PIECE_BYTES) {
		file_read(run.image.text, piece, PIECE_BYTES, at);
		model_compare(trial->fix, piece, PIECE_BYTES, at);
	}
}

static bool finish_backup(struct trial *trial)
{
	if (!join_backup(trial))
		return false;
	check_image(trial);
	return true;
}

static void abandon_backup(struct trial *trial)
{
	assert_false(join_backup(trial));
	assert_int_equal(run.rc, -ESTALE);
}

const struct feature backup = { "Ba",
				KIND_PASSING,
				ALL_LEVELS,
				.start = start_backup,
				.finish = finish_backup,
				.abandon = abandon_backup };

/* SPDX-License-Identifier: BSD-3-Clause */
/* A writer with several threads is killed at random moments, and members are lost. */
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "fixture.h"
#include "process.h"

/*
 * Plots of the volume belong to each thread in turn and then to nobody, so that all of them share
 * rows.
 */
#define THREADS 3
#define PLOTS_EACH 6
#define PLOT_BYTES (20 * KIB + 8)
#define WINDOW_BYTES (PLOT_BYTES * PLOTS_EACH * (THREADS + 1))
#define MAX_EXTENTS 4
#define KILLS_A_VOLUME 6

enum phase {
	IDLE,
	WRITING,
	ACKNOWLEDGED
};

struct writer {
	struct trial *trial;
	unsigned index;
	struct rng rng;
	_Atomic enum phase phase;
	unsigned flags;
	size_t count;
	struct pmraid_iov extents[MAX_EXTENTS];
};

/* One trial's state, in memory that is shared with the children. */
struct trial {
	struct fixture *fix;
	uint64_t base; /* of the window in the volume */
	uint64_t delay_ns, open_ns;
	bool kill_early; /* the delay counts from before the open */
	atomic_bool opened;
	struct writer writers[THREADS];
	unsigned kills, mid_write, torn, batches, mid_recovery, lost_at_kill;
	uint8_t pool[WINDOW_BYTES]; /* random bytes to write */
	uint8_t model[WINDOW_BYTES];
	uint8_t found[WINDOW_BYTES];
};

static uint64_t now_ns(void)
{
	struct timespec now;

	assert_sys(clock_gettime(CLOCK_MONOTONIC, &now));
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* A timer is punctual even when the parent would have to wait for a CPU. */
static void die_in(uint64_t ns)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	struct itimerspec when = { .it_value = { (time_t)(ns / 1000000000),
						 (long)(ns % 1000000000 | 1) } };
	timer_t timer;

	assert_sys(timer_create(CLOCK_MONOTONIC, &event, &timer));
	assert_sys(timer_settime(timer, 0, &when, NULL));
}

static void plan_write(struct writer *writer)
{
	static const unsigned flags[] = { 0, 0, PMRAID_WRITE_FRESH, PMRAID_WRITE_ATOMIC };
	struct rng *rng = &writer->rng;
	uint64_t first = rng_below(rng, PLOTS_EACH);

	writer->flags = flags[rng_below(rng, COUNT_OF(flags))];
	writer->count = 1 + rng_below(rng, MAX_EXTENTS);
	for (size_t i = 0; i < writer->count; i++) {
		uint64_t plot = (first + i) % PLOTS_EACH * (THREADS + 1) + writer->index;
		size_t len = 1 + rng_below(rng, rng_below(rng, 4) ? PLOT_BYTES : 300);

		writer->extents[i] = (struct pmraid_iov){
			.offset = writer->trial->base + plot * PLOT_BYTES +
				  rng_below(rng, PLOT_BYTES - len + 1),
			.buf = writer->trial->pool + rng_below(rng, WINDOW_BYTES - len),
			.len = len,
		};
	}
}

static void note_written(const struct writer *writer)
{
	struct trial *trial = writer->trial;

	for (const struct pmraid_iov *e = writer->extents; e < writer->extents + writer->count; e++)
		memcpy(trial->model + (e->offset - trial->base), e->buf, e->len);
}

static void write_once(struct writer *writer)
{
	plan_write(writer);
	atomic_store(&writer->phase, WRITING);
	if (pmraid_writev(writer->trial->fix->vol, writer->extents, writer->count, writer->flags)) {
		print_error("a write failed: %s\n", pmraid_errormsg());
		_exit(1);
	}
	atomic_store(&writer->phase, ACKNOWLEDGED);
	note_written(writer);
	atomic_store(&writer->phase, IDLE);
}

static _Noreturn void *write_forever(void *writer)
{
	for (;;)
		write_once(writer);
}

static int write_until_killed(void *arg)
{
	struct trial *trial = arg;
	pthread_t thread;

	if (trial->kill_early)
		die_in(trial->delay_ns);
	fixture_open(trial->fix, PMRAID_OPEN_DEGRADED);
	write_once(&trial->writers[0]);
	for (unsigned i = 1; i < THREADS; i++)
		assert_int_equal(pthread_create(&thread, NULL, write_forever, &trial->writers[i]),
				 0);
	die_in(trial->delay_ns);
	write_forever(&trial->writers[0]);
}

static int recover_until_killed(void *arg)
{
	struct trial *trial = arg;

	die_in(trial->delay_ns);
	fixture_open(trial->fix, PMRAID_OPEN_DEGRADED);
	atomic_store(&trial->opened, true);
	return raise(SIGKILL);
}

static void kill_a_writer(struct trial *trial)
{
	struct rng *rng = &trial->fix->rng;

	for (unsigned i = 0; i < THREADS; i++)
		trial->writers[i] = (struct writer){ .trial = trial,
						     .index = i,
						     .rng = rng_stream(rng_next(rng)) };
	trial->kill_early = !rng_below(rng, 8);
	trial->delay_ns = rng_below(rng, trial->kill_early ? 2 * trial->open_ns : 3000000);
	assert_int_equal(child_run(write_until_killed, trial), -SIGKILL);
	trial->kills++;
}

static uint64_t epoch_on_media(const struct fixture *fix)
{
	struct pmraid_examination found = { .sz = sizeof(found) };

	assert_ok(pmraid_examine(fix->members[__builtin_ctzll(~fix->away)], &found));
	return found.epoch;
}

/* Kills later and later, until an open gets as far as the epoch with which recovery starts. */
static void kill_a_recovery(struct trial *trial)
{
	uint64_t epoch = epoch_on_media(trial->fix);

	atomic_store(&trial->opened, false);
	trial->delay_ns = trial->open_ns / 4;
	while (!atomic_load(&trial->opened) && epoch_on_media(trial->fix) == epoch) {
		trial->delay_ns += rng_below(&trial->fix->rng, trial->delay_ns);
		assert_int_equal(child_run(recover_until_killed, trial), -SIGKILL);
	}
	trial->mid_recovery += !atomic_load(&trial->opened);
}

enum {
	SAW_OLD = 1,
	SAW_NEW = 2,
	SAW_NEITHER = 4
};

static unsigned classify_words(const struct trial *trial, const struct pmraid_iov *extent)
{
	const uint8_t *new = extent->buf;
	unsigned saw = 0;

	for (size_t done = 0, step; done < extent->len; done += step) {
		size_t at = extent->offset - trial->base + done;
		bool is_old;
		bool is_new;

		step = (extent->offset + done) % 8 || extent->len - done < 8 ? 1 : 8;
		is_old = !memcmp(trial->found + at, trial->model + at, step);
		is_new = !memcmp(trial->found + at, new + done, step);
		if (is_old != is_new)
			saw |= is_old ? SAW_OLD : SAW_NEW;
		else if (!is_old)
			saw |= SAW_NEITHER;
	}
	return saw;
}

/* Checks a write that the kill cut short, and takes what it left into the model. */
static void resolve_write(struct trial *trial, const struct writer *writer)
{
	unsigned saw = 0;

	for (size_t i = 0; i < writer->count; i++) {
		size_t at = writer->extents[i].offset - trial->base;

		saw |= classify_words(trial, &writer->extents[i]);
		memcpy(trial->model + at, trial->found + at, writer->extents[i].len);
	}
	if (saw & SAW_NEITHER && writer->flags != PMRAID_WRITE_FRESH)
		fail_test("kill %u left a word neither old nor new", trial->kills);
	if (saw == (SAW_OLD | SAW_NEW) && writer->flags == PMRAID_WRITE_ATOMIC)
		fail_test("kill %u left part of an atomic batch", trial->kills);
	trial->torn += saw == (SAW_OLD | SAW_NEW);
}

static void compare_with_model(const struct trial *trial, const char *when)
{
	size_t at = 0;

	if (!memcmp(trial->found, trial->model, WINDOW_BYTES))
		return;
	while (trial->found[at] == trial->model[at])
		at++;
	fail_test("kill %u, %s, without slots %#" PRIx64 ": byte %" PRIu64 " is wrong",
		  trial->kills, when, trial->fix->away, trial->base + at);
}

static void recover_and_check(struct trial *trial)
{
	struct fixture *fix = trial->fix;
	uint64_t start = now_ns();
	bool mid_write = false;
	struct pmraid_info info;

	fixture_open(fix, PMRAID_OPEN_DEGRADED);
	trial->open_ns = now_ns() - start;
	info = volume_info(fix->vol);
	assert_true(info.recovered || trial->kill_early);
	trial->batches += info.recovered_batches;
	assert_ok(pmraid_read(fix->vol, trial->found, WINDOW_BYTES, trial->base));
	for (const struct writer *w = trial->writers; w < trial->writers + THREADS; w++) {
		if (w->phase == ACKNOWLEDGED)
			note_written(w);
		if (w->phase == WRITING)
			resolve_write(trial, w);
		mid_write |= w->phase == WRITING;
	}
	trial->mid_write += mid_write;
	compare_with_model(trial, "after recovery");
}

/* Return: whether the level could spare the member. */
static bool lose(struct fixture *fix, uint64_t slot)
{
	if (fix->away & SLOT(slot) || !shape_survives(&fix->shape, fix->away | SLOT(slot)))
		return false;
	fix->away |= SLOT(slot);
	return true;
}

static bool lose_any(struct fixture *fix)
{
	return lose(fix, rng_below(&fix->rng, fix->shape.members));
}

static void check_further_losses(struct trial *trial)
{
	struct fixture *fix = trial->fix;
	uint64_t away = fix->away;

	for (unsigned slot = 0; slot < fix->shape.members; slot++, fix->away = away) {
		if (!lose(fix, slot))
			continue;
		lose_any(fix);
		fixture_open(fix, PMRAID_OPEN_DEGRADED | PMRAID_OPEN_READONLY);
		assert_ok(pmraid_read(fix->vol, trial->found, WINDOW_BYTES, trial->base));
		compare_with_model(trial, "after a further loss");
	}
	fixture_close(fix);
}

/* A member that is lost stays lost, so each volume serves for only a few kills. */
static void use_up_a_volume(struct trial *trial)
{
	struct fixture *fix = trial->fix;

	fixture_create(fix);
	/* On the linear level, across the end of the first member. */
	trial->base = fix->shape.level == PMRAID_LEVEL_LINEAR
			      ? zone_info(fix->vol, 1).offset - WINDOW_BYTES / 2
			      : 8 * rng_below(&fix->rng, MIB);
	rng_fill(&fix->rng, trial->model, WINDOW_BYTES);
	assert_ok(pmraid_write(fix->vol, trial->model, WINDOW_BYTES, trial->base, 0));
	fixture_close(fix);
	for (unsigned round = 0; round < KILLS_A_VOLUME; round++) {
		if (!rng_below(&fix->rng, 10))
			lose_any(fix);
		kill_a_writer(trial);
		for (unsigned tries = 0; tries < 2 && !rng_below(&fix->rng, 3); tries++)
			trial->lost_at_kill += lose_any(fix);
		if (!rng_below(&fix->rng, 4))
			kill_a_recovery(trial);
		recover_and_check(trial);
		check_further_losses(trial);
	}
}

static bool met_every_case(const struct trial *trial)
{
	return trial->mid_write > trial->kills / 4 && trial->torn && trial->batches &&
	       trial->mid_recovery &&
	       (trial->lost_at_kill || !shape_survives(&trial->fix->shape, SLOT(0)));
}

static void a_killed_writer_breaks_no_promise(void **state)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
	unsigned wanted = test_rounds(12);
#else
	unsigned wanted = test_rounds(36);
#endif
	struct trial *trial = mmap(NULL, sizeof(*trial), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	assert_ptr_not_equal(trial, MAP_FAILED);
	trial->fix = *state;
	trial->open_ns = 1000000;
	rng_fill(&trial->fix->rng, trial->pool, WINDOW_BYTES);
	/* Where a kill lands is up to the scheduler, so go on until each case has come up. */
	while (trial->kills < wanted || (!met_every_case(trial) && trial->kills < wanted + 600))
		use_up_a_volume(trial);
	print_message("%u kills: %u mid-write, %u torn writes, %u batches redone, %u members lost "
		      "at a kill, %u recoveries killed\n",
		      trial->kills, trial->mid_write, trial->torn, trial->batches,
		      trial->lost_at_kill, trial->mid_recovery);
	assert_true(met_every_case(trial));
	assert_sys(munmap(trial, sizeof(*trial)));
}

int main(void)
{
	static const struct shape shapes[] = {
		{ .level = PMRAID_LEVEL_0, .members = 2, .chunk_bytes = 16 * KIB },
		{ .level = PMRAID_LEVEL_LINEAR, .members = 2 },
		{ .level = PMRAID_LEVEL_1, .members = 3, .quick = true },
		{ .level = PMRAID_LEVEL_10, .members = 4, .chunk_bytes = 16 * KIB },
		{ .level = PMRAID_LEVEL_4, .members = 3, .chunk_bytes = 64 * KIB },
		{ .level = PMRAID_LEVEL_5, .members = 4, .chunk_bytes = 4 * KIB, .quick = true },
		{ .level = PMRAID_LEVEL_6, .members = 4, .chunk_bytes = 4 * KIB },
		{ .level = PMRAID_LEVEL_6, .members = 5, .chunk_bytes = 16 * KIB, .quick = true },
	};

	return RUN_FOR_SHAPES(a_killed_writer_breaks_no_promise, shapes);
}

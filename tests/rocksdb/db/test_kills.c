/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Processes open one database in turn, check it, write to it and are killed, while members come and
 * go. RocksDB's threads do not survive a fork, so only the children call it.
 */
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "injury.h"
#include "ledger.h"
#include "process.h"

#define CYCLES 4
#define PATIENCE_SECONDS 120

/* A kill comes a random time, of up to `within_us`, after the start of such a call. */
static const struct aim {
	const char *name; /* that the file's path contains */
	enum fs_call call;
	unsigned within_us;
	bool in_open;
} aims[] = {
	{ ".sst", FS_CREATE, 500, false },     /* a flush or a compaction */
	{ ".sst", FS_DELETE, 30, false },      /* the end of a compaction */
	{ ".log", FS_CREATE, 50, false },      /* a new memtable */
	{ ".log", FS_DELETE, 30, false },      /* the end of a flush */
	{ "MANIFEST", FS_CREATE, 200, false }, /* a roll */
	{ "CURRENT", FS_RENAME, 30, false },   /* its end */
	{ "", FS_CREATE, 5000, false },	       /* anything */
	{ "", FS_CREATE, 1000, true },	       /* recovery */
	{ "CURRENT", FS_RENAME, 30, true },    /* its end */
};
static const struct aim at_recycling = { ".log", FS_REUSE, 200, false };

enum accident {
	NOTHING,
	/* Ways to lose a member under the writers. */
	DELETED,
	FAILED,
	CUT,
	/* Between a kill and the next open. */
	DELETED_AFTER,
	/* Starts under the writers, and goes on in the next life. */
	REPLACED
};

/* What the parent and its children share. */
struct story {
	struct fixture *fix;
	struct ledger ledger;
	const char *settings;
	uint64_t lost; /* mask of slots */
	uint64_t first_free_bytes;
	unsigned kills;

	/* Of the present life. */
	const struct aim *aim;
	atomic_int calls_to_go;
	atomic_bool aiming;
	long delay_ns;
	timer_t timer;
	unsigned syncing;
	enum accident accident;
	unsigned slot;
};

static void watch(void *arg, enum fs_call call, const char *path)
{
	struct story *story = arg;
	struct itimerspec when = { .it_value.tv_nsec = story->delay_ns };

	if (story->aiming && call == story->aim->call && strstr(path, story->aim->name) &&
	    story->calls_to_go-- == 0 && timer_settime(story->timer, 0, &when, NULL))
		abort();
}

static void have_accident(struct story *story)
{
	const char *member = story->fix->members[story->slot];
	struct pmraid *vol;

	if (story->accident == DELETED)
		assert_sys(unlink(member));
	if (story->accident == CUT)
		file_resize(member, 0);
	if (story->accident != FAILED && story->accident != REPLACED)
		return;
	vol = reach_volume(story->fix);
	if (story->accident == FAILED)
		assert_ok(pmraid_fail(vol, story->slot));
	else
		assert_ok(pmraid_replace(vol, story->slot, member, 0));
	assert_ok(pmraid_close(vol));
}

static const char *query_of(const struct story *story)
{
	return story->lost ? DEGRADED : "";
}

static int live(void *arg)
{
	struct sigevent death = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	struct story *story = arg;
	struct database database;
	struct fs *fs = NULL;
	struct load load;

	assert_sys(prctl(PR_SET_PDEATHSIG, SIGKILL));
	alarm(PATIENCE_SECONDS);
	assert_sys(timer_create(CLOCK_MONOTONIC, &death, &story->timer));
	story->aiming = story->aim->in_open;
	assert_done(fs_open(&fs, volume_uri(story->fix, query_of(story)).text, watch, story));
	assert_done(database_open(&database, fs, DB_PATH, story->settings));
	assert_done(ledger_check(&story->ledger, &database));
	ledger_fill(&story->ledger, &database, 1);
	load_start(&load, &story->ledger, &database, story->syncing);
	have_accident(story);
	story->aiming = true;
	return pause();
}

static const struct aim *choose_aim(struct story *story, enum accident accident)
{
	const struct aim *aim;

	do
		aim = &aims[rng_below(&story->fix->rng, COUNT_OF(aims))];
	while (aim->in_open && accident != NOTHING);
	/* A WAL that is recycled is neither made nor deleted. */
	return *story->settings && !strcmp(aim->name, ".log") ? &at_recycling : aim;
}

static void live_and_die(struct story *story, enum accident accident, unsigned slot)
{
	struct rng *rng = &story->fix->rng;
	int end;

	story->aim = choose_aim(story, accident);
	story->calls_to_go = (int)rng_below(rng, story->aim->in_open ? 2 : 3);
	story->delay_ns = 1 + (long)rng_below(rng, story->aim->within_us * 1000);
	story->syncing = (unsigned)rng_below(rng, 1U << WRITERS);
	story->accident = accident;
	story->slot = slot;
	end = child_run(live, story);
	if (end != -SIGKILL)
		fail_test(
			"life %u ended with %d; it had accident %d on slot %u, and aimed at \"%s\"",
			story->kills, end, accident, slot, story->aim->name);
	story->kills++;
}

static void lose_a_member(struct story *story, unsigned way)
{
	struct fixture *fix = story->fix;
	enum accident accident = DELETED + way % (DELETED_AFTER - NOTHING);
	unsigned slot;

	do
		slot = (unsigned)rng_below(&fix->rng, fix->shape.members);
	while (story->lost & SLOT(slot));
	live_and_die(story, accident, slot);
	if (accident != DELETED)
		assert_sys(unlink(fix->members[slot]));
	story->lost |= SLOT(slot);
}

static void finish_repairs(struct story *story)
{
	struct pmraid *vol = reach_volume(story->fix);

	assert_ok(pmraid_wait(vol, WAIT_MS));
	for_each_bit (slot, story->lost) {
		if (file_exists(story->fix->members[slot]))
			continue;
		assert_ok(pmraid_replace(vol, slot, story->fix->members[slot], 0));
		assert_ok(pmraid_wait(vol, WAIT_MS));
	}
	assert_int_equal(volume_info(vol).state, PMRAID_STATE_HEALTHY);
	assert_ok(pmraid_close(vol));
	story->lost = 0;
}

/* Ten kills, from a whole volume through as many losses as it bears, and back. */
static void run_cycle(struct story *story, unsigned way)
{
	for (unsigned i = 0; i < 3; i++)
		live_and_die(story, NOTHING, 0);
	lose_a_member(story, way);
	live_and_die(story, NOTHING, 0);
	if (story->fix->shape.level == PMRAID_LEVEL_6)
		lose_a_member(story, way + 1);
	else
		live_and_die(story, NOTHING, 0);
	live_and_die(story, NOTHING, 0);
	live_and_die(story, NOTHING, 0);
	live_and_die(story, REPLACED, first_slot(story->lost));
	live_and_die(story, NOTHING, 0);
	finish_repairs(story);
}

static int note_free_space(void *arg)
{
	struct story *story = arg;
	struct fs *fs = mount_volume(story->fix, "");

	story->first_free_bytes = free_bytes(fs);
	assert_in_range(story->first_free_bytes, story->fix->size / 2, story->fix->size);
	fs_close(fs);
	return 0;
}

static int check_and_delete_all(void *arg)
{
	struct story *story = arg;
	struct fs *fs = mount_volume(story->fix, "");
	struct database database;

	assert_done(database_open(&database, fs, DB_PATH, story->settings));
	assert_done(ledger_check(&story->ledger, &database));
	database_close(&database);
	assert_true(free_bytes(fs) < story->first_free_bytes);
	assert_done(fs_remove(fs, "/", ""));
	assert_int_equal(free_bytes(fs), story->first_free_bytes);
	fs_close(fs);
	fs = mount_volume(story->fix, "");
	assert_int_equal(count_files(fs, "/", ""), 0);
	assert_int_equal(free_bytes(fs), story->first_free_bytes);
	fs_close(fs);
	return 0;
}

static void tell_story(struct fixture *fix, const char *settings, unsigned cycles)
{
	struct story *story = mmap(NULL, sizeof(*story), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	unsigned way = (unsigned)rng_below(&fix->rng, CYCLES);

	assert_ptr_not_equal(story, MAP_FAILED);
	story->fix = fix;
	story->settings = settings;
	story->ledger.seed = rng_next(&fix->rng);
	make_volume(fix);
	assert_int_equal(child_run(note_free_space, story), 0);
	for (unsigned cycle = 0; cycle < cycles; cycle++)
		run_cycle(story, way + cycle);
	assert_int_equal(child_run(check_and_delete_all, story), 0);
	assert_true(story->ledger.done[0] >= cycles && story->ledger.done[1] >= cycles);
	print_message("%u kills, %llu batches\n", story->kills,
		      (unsigned long long)story->ledger.done[0] + story->ledger.done[1]);
	munmap(story, sizeof(*story));
}

static void kills_lose_no_write_and_no_space(void **state)
{
	tell_story(*state, "", test_rounds(CYCLES));
}

static void nor_do_they_with_recycled_wals(void **state)
{
	tell_story(*state, RECYCLING, test_rounds(2));
}

int main(void)
{
	static const struct shape shapes[] = {
		UNSTRIPED(1, 2),
		{ PMRAID_LEVEL_1, 2, .checksums = true },
		{ PMRAID_LEVEL_5, 3, 64 * KIB, .quick = false },
		{ PMRAID_LEVEL_5, 4, TEST_CHUNK_BYTES, .checksums = true },
		{ PMRAID_LEVEL_5, 3, TEST_CHUNK_BYTES, 16 * KIB, .quick = false },
		CHECKED(5, 4, 4 * KIB),
		STRIPED(6, 4),
		CHECKED(6, 5, KIB),
	};
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(nor_do_they_with_recycled_wals),
	};

	return RUN_FOR_SHAPES(kills_lose_no_write_and_no_space, shapes) +
	       cmocka_run_group_tests(tests, NULL, NULL);
}

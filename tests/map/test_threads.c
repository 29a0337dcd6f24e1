/* SPDX-License-Identifier: BSD-3-Clause */
/* Threads that persist, copy or load, while the main one writes, fails members and repairs them. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "mapped.h"

#define THREADS 2
/* Twice as many as a lost member of three can have stand-ins for. */
#define PARITY_PAGES 6000

static const struct shape mirrors[] = { UNSTRIPED(1, 2), HUGE_LEVEL_10 };
static const struct shape parities[] = {
	{ .level = PMRAID_LEVEL_5, .members = 3, .chunk_bytes = PAGE_BYTES, .quick = true },
	{ .level = PMRAID_LEVEL_6, .members = 4, .chunk_bytes = 256 * KIB },
};

static struct race {
	struct pmraid *vol;
	struct view view;
	const uint64_t *other_copy; /* of the map's first line */
	atomic_bool stopping;
	struct racer {
		pthread_t thread;
		struct rng rng;
		atomic_uint_fast64_t done; /* rounds that have ended well */
		atomic_bool ended;
		int error;
		uint64_t wrong; /* the rounds in which it saw a word that it should not have */
	} racers[THREADS];
	atomic_uint versions[PARITY_PAGES]; /* of the last write to each page that has returned */
} race;

static void start_racers(struct fixture *fix, struct view view, void *(*body)(void *racer))
{
	race.vol = fix->vol;
	race.view = view;
	race.stopping = false;
	for (struct racer *racer = race.racers; racer < race.racers + THREADS; racer++) {
		*racer = (struct racer){ .rng = { rng_next(&fix->rng) } };
		assert_int_equal(pthread_create(&racer->thread, NULL, body, racer), 0);
	}
}

static void await_rounds(uint64_t more)
{
	for (struct racer *racer = race.racers; racer < race.racers + THREADS; racer++)
		for (uint64_t until = racer->done + more; racer->done < until && !racer->ended;)
			usleep(100);
}

static void join_racers(int error)
{
	for (struct racer *racer = race.racers; racer < race.racers + THREADS; racer++)
		assert_int_equal(pthread_join(racer->thread, NULL), 0);
	for (struct racer *racer = race.racers; racer < race.racers + THREADS; racer++) {
		assert_int_equal(racer->error, error);
		assert_int_equal(racer->wrong, 0);
	}
}

/* The thread sanitizer takes the library's mmap() over a map for a store to it. */
static __attribute__((no_sanitize("thread"), noinline)) uint64_t load(const void *word)
{
	return *(const volatile uint64_t *)word;
}

static int make_durable(uint64_t *word, uint64_t value, enum way way)
{
	int error;

	if (way == BY_COPY)
		return pmraid_copy(race.vol, word, &value, sizeof(value));
	*(volatile uint64_t *)word = value;
	if (way == BY_PERSIST)
		return pmraid_persist(race.vol, word, sizeof(*word));
	error = pmraid_flush(race.vol, word, sizeof(*word));
	return error ? error : pmraid_drain(race.vol);
}

/* Each thread counts in its own word of one line, which the other's persists carry too. */
static void *count_in_the_line(void *arg)
{
	struct racer *racer = arg;
	const ptrdiff_t index = racer - race.racers;

	for (uint64_t count = 1; !racer->error && !race.stopping; count++) {
		racer->error = make_durable((uint64_t *)race.view.addr + index, count,
					    (enum way)rng_below(&racer->rng, WAYS));
		for (unsigned look = 0; race.other_copy && look < 20; look++)
			racer->wrong += load(race.other_copy + index) != count;
		racer->done = count;
	}
	racer->ended = true;
	return NULL;
}

static void adopt_counts(struct fixture *fix)
{
	for (unsigned i = 0; i < THREADS; i++)
		((uint64_t *)fix->model)[i] = race.racers[i].done;
}

/* Each map that comes and goes has the resync carry the line too. */
static void two_threads_persist_one_line(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, 0);
	unsigned other = first_slot(secondaries(fix) & copies_of(fix, 0));
	int fd = assert_sys(open(fix->members[other], O_RDONLY | O_CLOEXEC));
	void *page = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, fd, DATA_AT);

	close(fd);
	assert_ptr_not_equal(page, MAP_FAILED);
	race.other_copy = page;
	start_racers(fix, view, count_in_the_line);
	for (unsigned round = 0; round < test_rounds(10); round++) {
		view_unmap(fix, view_map(fix, 1, 0, PMRAID_MAP_WRITE));
		model_write(fix, 8, THREADS * sizeof(uint64_t), 0);
		await_rounds(5000);
	}
	race.stopping = true;
	join_racers(0);
	munmap(page, PAGE_BYTES);
	adopt_counts(fix);
	assert_int_equal(slots_behind(fix, CACHE_LINE, 0), 0);
}

static void another_copy_comes_and_goes_under_persists(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, 0);
	unsigned other = first_slot(secondaries(fix) & copies_of(fix, 0));

	race.other_copy = NULL;
	start_racers(fix, view, count_in_the_line);
	for (unsigned round = 0; round < test_rounds(8); round++) {
		assert_ok(pmraid_fail(fix->vol, other));
		await_rounds(10);
		assert_ok(pmraid_readd(fix->vol, fix->members[other], 0));
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	}
	race.stopping = true;
	join_racers(0);
	adopt_counts(fix);
	assert_int_equal(slots_behind(fix, MAPPED_BYTES, 0), 0);
}

/* Only by pmraid_copy(), since a plain store to the revoked map would give SIGBUS. */
static void *copy_until_revoked(void *arg)
{
	struct racer *racer = arg;
	uint64_t *word = (uint64_t *)race.view.addr + (racer - race.racers);

	while (!(racer->error = make_durable(word, racer->done + 1, BY_COPY)))
		racer->done++;
	racer->ended = true;
	return NULL;
}

static void no_copy_that_returned_is_lost_to_a_revocation(void **state)
{
	struct fixture *fix = *state;
	struct view view = start_mapped(fix, 0);

	for (unsigned round = 0; round < test_rounds(8); round++) {
		unsigned primary = first_slot(primaries(fix) & copies_of(fix, 0));

		start_racers(fix, view, copy_until_revoked);
		await_rounds(10);
		assert_ok(pmraid_fail(fix->vol, primary));
		join_racers(-EIO);
		view_unmap(fix, view);
		view = view_map(fix, MAPPED_BYTES, 0, PMRAID_MAP_WRITE);
		for (unsigned i = 0; i < THREADS; i++)
			assert_in_range(load((uint64_t *)view.addr + i), race.racers[i].done,
					race.racers[i].done + 1);
		assert_ok(pmraid_readd(fix->vol, fix->members[primary], 0));
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	}
}

/* Every word of a page has the page's number and its version. */
static void write_version(struct fixture *fix, uint64_t page, unsigned version)
{
	uint64_t words[PAGE_BYTES / sizeof(uint64_t)];

	for (size_t i = 0; i < COUNT_OF(words); i++)
		words[i] = page << 32 | version;
	assert_ok(pmraid_write(fix->vol, words, sizeof(words), page * PAGE_BYTES,
			       version % 4 ? 0 : PMRAID_WRITE_ATOMIC));
	race.versions[page] = version;
}

/* Half of the time, one of a few pages that both loads and writes keep to. */
static uint64_t pick_page(struct rng *rng)
{
	return rng_below(rng, rng_below(rng, 2) ? 4 : PARITY_PAGES);
}

static void *load_versions(void *arg)
{
	struct racer *racer = arg;

	while (!race.stopping) {
		uint64_t page = pick_page(&racer->rng);
		uint64_t least = page << 32 | race.versions[page];
		uint64_t word = load(race.view.addr + page * PAGE_BYTES +
				     rng_below(&racer->rng, PAGE_BYTES / 8) * 8);

		racer->wrong += word < least || word > (page << 32 | (race.versions[page] + 1));
		racer->done++;
	}
	return NULL;
}

static void write_versions(struct fixture *fix)
{
	for (unsigned i = 0; i < 2000; i++) {
		uint64_t page = pick_page(&fix->rng);

		write_version(fix, page, race.versions[page] + 1);
	}
}

static void loads_from_parity_are_never_behind_a_write(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	for (uint64_t page = 0; page < PARITY_PAGES; page++)
		write_version(fix, page, 1);
	start_racers(fix, view_map(fix, PARITY_PAGES * PAGE_BYTES, 0, 0), load_versions);
	for (unsigned round = 0; round < test_rounds(2); round++) {
		unsigned slot = round % fix->shape.members;

		assert_ok(pmraid_fail(fix->vol, slot));
		write_versions(fix);
		await_rounds(4000);
		write_versions(fix);
		assert_ok(pmraid_readd(fix->vol, fix->members[slot], 0));
		write_versions(fix);
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	}
	race.stopping = true;
	join_racers(0);
}

int main(void)
{
	int failed;

	sigbus_setup();
	failed = RUN_FOR_SHAPES(two_threads_persist_one_line, mirrors);
	failed += RUN_FOR_SHAPES(another_copy_comes_and_goes_under_persists, mirrors);
	failed += RUN_FOR_SHAPES(no_copy_that_returned_is_lost_to_a_revocation, mirrors);
	failed += RUN_FOR_SHAPES(loads_from_parity_are_never_behind_a_write, parities);
	return failed != 0;
}

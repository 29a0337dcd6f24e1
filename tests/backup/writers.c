/* SPDX-License-Identifier: BSD-3-Clause */
#include "writers.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define WRITERS 3
#define PLOTS 32 /* of each writer; together they are more than a last pass takes */
#define PLOT_BYTES (96 * KIB + 1000)
#define MOST_EXTENTS 6
#define WORD sizeof(uint64_t)

/* A word says who wrote it, when and where. */
#define WRITER_SHIFT 56
#define NUMBER_SHIFT 24

/* How many writes of each writer a backup must overlap, at least. */
#define OVERLAP 200

enum kind {
	SMALL,
	LONG,
	BATCH,
	ATOMIC,
	ATOMIC_EACH,
	FRESH,
	ZERO,
	PAGE,
	KINDS
};

struct write {
	enum kind kind;
	size_t count;
	struct pmraid_iov extents[MOST_EXTENTS];
};

struct writer {
	struct crew *crew;
	unsigned index;
	pthread_t thread;
	_Atomic uint64_t done;
	atomic_int error;
	uint64_t (*seen)[WRITERS]; /* by write, from 0: each writer's `done` before it began */
	uint64_t room;
	uint64_t modelled;
	uint64_t buffer[PLOT_BYTES / WORD];
};

struct crew {
	struct fixture *fix;
	uint64_t seed;
	atomic_bool stopping;
	uint64_t done_midway[WRITERS];
	struct writer writers[WRITERS];
};

static uint64_t plot_at(const struct writer *writer, uint64_t plot)
{
	uint64_t step =
		(writer->crew->fix->size - WRITERS * PLOT_BYTES) / (PLOTS - 1) / WORD * WORD;

	return plot * step + writer->index * PLOT_BYTES;
}

static struct write plan(const struct writer *writer, uint64_t number)
{
	struct rng rng = rng_stream(writer->crew->seed + number * WRITERS + writer->index);
	struct write write = { .kind = number % KINDS, .count = 1 };
	uint64_t plot = rng_below(&rng, PLOTS);
	uint64_t most = write.kind == SMALL ? 512 : write.kind == LONG ? PLOT_BYTES : 12 * KIB;

	if (write.kind == BATCH || write.kind == ATOMIC || write.kind == ATOMIC_EACH)
		write.count = MOST_EXTENTS;
	for (size_t i = 0; i < write.count; i++) {
		struct pmraid_iov *extent = &write.extents[i];

		extent->len = (1 + rng_below(&rng, most / WORD)) * WORD;
		extent->offset = plot_at(writer, (plot + i * 5) % PLOTS) +
				 rng_below(&rng, (PLOT_BYTES - extent->len) / WORD + 1) * WORD;
	}
	if (write.kind == PAGE)
		write.extents[0] = (struct pmraid_iov){
			(plot_at(writer, plot) / (4 * KIB) + 1 + rng_below(&rng, 8)) * 4 * KIB,
			NULL, 4 * KIB
		};
	return write;
}

static void stamp(uint64_t *words, const struct writer *writer, uint64_t number,
		  const struct pmraid_iov *extent)
{
	uint64_t who = (uint64_t)(writer->index + 1) << WRITER_SHIFT | (number + 1) << NUMBER_SHIFT;

	for (size_t i = 0; i < extent->len / WORD; i++)
		words[i] = who | (extent->offset / WORD + i) % (1U << NUMBER_SHIFT);
}

static int perform(struct writer *writer, uint64_t number)
{
	static const unsigned flags[KINDS] = { [ATOMIC] = PMRAID_WRITE_ATOMIC,
					       [ATOMIC_EACH] = PMRAID_WRITE_ATOMIC_EACH,
					       [FRESH] = PMRAID_WRITE_FRESH,
					       [PAGE] = PMRAID_WRITE_ATOMIC };
	struct pmraid *vol = writer->crew->fix->vol;
	struct write write = plan(writer, number);
	const struct pmraid_iov *first = write.extents;
	uint64_t *words = writer->buffer;

	if (write.kind == ZERO)
		return pmraid_zero(vol, first->len, first->offset, 0);
	for (size_t i = 0; i < write.count; i++) {
		stamp(words, writer, number, &write.extents[i]);
		write.extents[i].buf = words;
		words += write.extents[i].len / WORD;
	}
	return write.count > 1 ? pmraid_writev(vol, write.extents, write.count, flags[write.kind])
			       : pmraid_write(vol, first->buf, first->len, first->offset,
					      flags[write.kind]);
}

static void *work(void *arg)
{
	struct writer *writer = arg;

	for (uint64_t number = 0; !writer->crew->stopping && !writer->error; number++) {
		if (number == writer->room) {
			void *more;

			writer->room = 2 * number + 1024;
			more = realloc(writer->seen, writer->room * sizeof(*writer->seen));
			if (!more)
				abort();
			writer->seen = more;
		}
		for (unsigned i = 0; i < WRITERS; i++)
			writer->seen[number][i] = writer->crew->writers[i].done;
		writer->error = perform(writer, number);
		writer->done = number + 1;
	}
	return NULL;
}

static void model_up_to(struct writer *writer, uint64_t count)
{
	uint8_t *model = writer->crew->fix->model;

	for (; writer->modelled < count; writer->modelled++) {
		struct write write = plan(writer, writer->modelled);

		for (struct pmraid_iov *e = write.extents; e < write.extents + write.count; e++)
			if (write.kind == ZERO)
				memset(model + e->offset, 0, e->len);
			else
				stamp((uint64_t *)(model + e->offset), writer, writer->modelled, e);
	}
}

static uint64_t newest_stamp(const struct writer *writer, const uint8_t *image)
{
	uint64_t newest = 0;

	for (uint64_t plot = 0; plot < PLOTS; plot++) {
		const uint64_t *words = (const uint64_t *)(image + plot_at(writer, plot));

		for (size_t i = 0; i < PLOT_BYTES / WORD; i++)
			if ((uint32_t)(words[i] >> NUMBER_SHIFT) > newest)
				newest = (uint32_t)(words[i] >> NUMBER_SHIFT);
	}
	return newest;
}

static bool matches_model(const struct writer *writer, const uint8_t *image)
{
	const uint8_t *model = writer->crew->fix->model;

	for (uint64_t plot = 0; plot < PLOTS; plot++)
		if (memcmp(image + plot_at(writer, plot), model + plot_at(writer, plot),
			   PLOT_BYTES))
			return false;
	return true;
}

/* How many of a writer's writes the image has. Zeros leave no stamp, and may change nothing. */
struct count {
	uint64_t least, most;
};

static struct count count_writes(struct writer *writer, const uint8_t *image)
{
	uint64_t newest = newest_stamp(writer, image);
	struct count count = { UINT64_MAX, 0 };

	for (uint64_t tried = newest; tried <= newest + KINDS && tried <= writer->done; tried++) {
		model_up_to(writer, tried);
		if (!matches_model(writer, image))
			continue;
		count.least = count.most ? count.least : tried;
		count.most = tried;
	}
	if (!count.most)
		fail_test("the image has write %" PRIu64
			  " of writer %u, but not just those up to it",
			  newest, writer->index);
	return count;
}

static void check_image(struct crew *crew, uint8_t *image)
{
	struct count counts[WRITERS];

	for (unsigned i = 0; i < WRITERS; i++) {
		counts[i] = count_writes(&crew->writers[i], image);
		assert_true(counts[i].most >= crew->done_midway[i]);
	}
	for (unsigned i = 0; i < WRITERS; i++)
		for (unsigned other = 0; other < WRITERS; other++)
			if (counts[other].most < crew->writers[i].seen[counts[i].least - 1][other])
				fail_test(
					"the image lacks a write of writer %u, which one of writer "
					"%u came after",
					other, i);
	/* All else is zeros, and so is the model for the next time. */
	for (unsigned i = 0; i < WRITERS; i++) {
		for (uint64_t plot = 0; plot < PLOTS; plot++) {
			uint64_t at = plot_at(&crew->writers[i], plot);

			memset(image + at, 0, PLOT_BYTES);
			memset(crew->fix->model + at, 0, PLOT_BYTES);
			assert_ok(pmraid_zero(crew->fix->vol, PLOT_BYTES, at, 0));
		}
	}
	model_compare(crew->fix, image, crew->fix->size, 0);
}

static bool let_them_write(struct attempt *attempt)
{
	struct crew *crew = attempt->arg;

	for (unsigned i = 0; i < WRITERS; i++)
		crew->done_midway[i] = crew->writers[i].done + OVERLAP;
	for (unsigned i = 0; i < WRITERS; i++)
		await(crew->writers[i].done >= crew->done_midway[i] || crew->writers[i].error);
	return false;
}

void assert_one_instant(struct attempt *attempt)
{
	struct crew *crew = must_alloc(sizeof(*crew));
	uint8_t *image;
	int rc;

	crew->fix = attempt->fix;
	crew->seed = rng_next(&crew->fix->rng);
	attempt->midway = let_them_write;
	attempt->arg = crew;
	for (unsigned i = 0; i < WRITERS; i++) {
		struct writer *writer = &crew->writers[i];

		writer->crew = crew;
		writer->index = i;
		assert_int_equal(pthread_create(&writer->thread, NULL, work, writer), 0);
	}
	rc = try_backup(attempt);
	crew->stopping = true;
	for (unsigned i = 0; i < WRITERS; i++) {
		assert_int_equal(pthread_join(crew->writers[i].thread, NULL), 0);
		assert_int_equal(crew->writers[i].error, 0);
	}
	assert_ok(rc);
	assert_true(attempt->report.copied_bytes > crew->fix->size);
	image = take_image(crew->fix);
	check_image(crew, image);
	free(image);
	for (unsigned i = 0; i < WRITERS; i++)
		free(crew->writers[i].seen);
	free(crew);
}

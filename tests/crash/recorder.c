/* SPDX-License-Identifier: BSD-3-Clause */
#include "recorder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernel/kernel.h"

#define WORD sizeof(uint64_t)
#define MAX_ALIASES 64

uint64_t fences_seen[FENCE_SITE_COUNT];

static struct {
	int fd;
	char *base;
	enum medium medium;
	int disabled_site;
	struct run *run;
	unsigned alias_count;
	struct alias {
		const char *addr;
		size_t len;
		char *media;
	} aliases[MAX_ALIASES];
} sim;

/* Every change to the media, so that it can be undone. */
static struct {
	size_t count, room;
	struct change {
		uint64_t *word;
		uint64_t was;
	} * changes;
} journal;

static void *grow(void *array, size_t *room, size_t needed, size_t each)
{
	if (needed <= *room)
		return array;
	*room = 2 * needed + 1024;
	array = realloc(array, *room * each);
	if (!array)
		abort();
	return array;
}

static void set_word(uint64_t *word, uint64_t value)
{
	if (*word == value)
		return;
	journal.changes =
		grow(journal.changes, &journal.room, journal.count + 1, sizeof(struct change));
	journal.changes[journal.count++] = (struct change){ word, *word };
	*word = value;
}

void recorder_reset(enum medium medium, int disabled_site)
{
	if (!sim.base) {
		sim.fd = memfd_create("media", MFD_CLOEXEC);
		if (sim.fd < 0 || ftruncate(sim.fd, DEVICES * DEVICE_BYTES))
			abort();
		sim.base = mmap(NULL, DEVICES * DEVICE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
				sim.fd, 0);
		if (sim.base == MAP_FAILED)
			abort();
	}
	sim.medium = medium;
	sim.disabled_site = disabled_site;
	sim.alias_count = 0;
}

enum medium recorder_medium(void)
{
	return sim.medium;
}

char *device_base(unsigned device)
{
	return sim.base + device * DEVICE_BYTES;
}

int device_alias(unsigned device, void *addr, uint64_t offset, size_t len)
{
	if (mmap(addr, len, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, sim.fd,
		 (off_t)(device * DEVICE_BYTES + offset)) == MAP_FAILED)
		return -errno;
	sim.aliases[sim.alias_count++ % MAX_ALIASES] =
		(struct alias){ addr, len, device_base(device) + offset };
	return 0;
}

static char *on_device(const void *address)
{
	if ((uintptr_t)address - (uintptr_t)sim.base < DEVICES * DEVICE_BYTES)
		return (char *)address;
	for (unsigned age = 1; age <= min64(sim.alias_count, MAX_ALIASES); age++) {
		const struct alias *alias = &sim.aliases[(sim.alias_count - age) % MAX_ALIASES];

		if ((uintptr_t)address - (uintptr_t)alias->addr < alias->len)
			return alias->media + ((const char *)address - alias->addr);
	}
	abort(); /* the library stored outside its members */
}

unsigned area_of(const uint64_t *word)
{
	uint64_t at = (uint64_t)((const char *)word - sim.base);
	uint64_t offset = at % DEVICE_BYTES;
	uint64_t log = default_areas[AREA_LOG].offset;
	unsigned area = offset >= METADATA_BYTES ? 2 : offset >= SUPERBLOCK_BYTES;

	for (unsigned id = 0; id < AREA_COUNT; id++)
		area += offset >= default_areas[id].offset;
	if (offset >= log && offset < log + default_areas[AREA_LOG].bytes &&
	    (offset - log) % CELL_BYTES >= LINE_BYTES)
		area = 7; /* a payload, apart from its header */
	return (unsigned)(at / DEVICE_BYTES) * 8 + area;
}

static unsigned line_hash(const void *address)
{
	return (unsigned)((uint64_t)((const char *)address - sim.base) / LINE_BYTES *
				  UINT64_C(0x9e3779b97f4a7c15) >>
			  49);
}

static bool may_be_pending(const struct run *run, const void *address)
{
	return run->count && run->lines[line_hash(address) / 64] & bit(line_hash(address));
}

static void add_pending(struct run *run, struct store store)
{
	if (!run->count)
		memset(run->lines, 0, sizeof(run->lines));
	run->pending = grow(run->pending, &run->room, run->count + 1, sizeof(store));
	run->pending[run->count++] = store;
	run->lines[line_hash(store.word) / 64] |= bit(line_hash(store.word));
}

static void begin(struct run *run)
{
	run->outer = sim.run;
	run->journal_mark = journal.count;
	run->listing = true;
	run->thread = 1;
	run->count = run->room = 0;
	run->pending = NULL;
	run->on_point = NULL;
	run->countdown = 0;
	sim.run = run;
}

void run_begin_after_kill(struct run *run)
{
	begin(run);
	/* With eADR, all that a load can see is durable once the thread has left the CPU. */
	for (size_t i = 0; run->outer && sim.medium != MEDIUM_EADR && i < run->outer->count; i++) {
		struct store orphan = run->outer->pending[i];

		orphan.thread = 0;
		add_pending(run, orphan);
	}
}

void run_begin_after_cut(struct run *run, const bool *kept)
{
	const struct run *cut = sim.run;

	begin(run);
	for (size_t i = cut->count; i--;)
		set_word(cut->pending[i].word, cut->pending[i].before);
	for (size_t i = 0; i < cut->count; i++)
		if (kept[i])
			set_word(cut->pending[i].word, cut->pending[i].after);
}

void run_undo(struct run *run)
{
	while (journal.count > run->journal_mark) {
		journal.count--;
		*journal.changes[journal.count].word = journal.changes[journal.count].was;
	}
	free(run->pending);
	sim.run = run->outer;
}

static void store_word(struct run *run, uint64_t *word, uint64_t value, bool streamed)
{
	bool needs_only_a_fence =
		sim.medium == MEDIUM_EADR || (sim.medium == MEDIUM_DAX && streamed);

	/* Storing what is there matters only if that is not durable yet. */
	if (run->listing && (value != *word || may_be_pending(run, word)))
		add_pending(run, (struct store){ word, *word, value,
						 needs_only_a_fence ? run->thread : 0 });
	set_word(word, value);
}

void recorder_store(void *media, const void *src, size_t len, bool streamed)
{
	struct run *run = sim.run;
	char *at = on_device(media);
	size_t before = journal.count;

	/* The kernels store at most a line at once. Zeroing and rebuilding mostly change nothing.
	 */
	if (len >= WORD && !may_be_pending(run, at) && !memcmp(at, src, len))
		return;
	for (size_t done = 0; done < len;) {
		size_t lead = (uintptr_t)(at + done) % WORD;
		size_t bytes = min64(WORD - lead, len - done);
		uint64_t *word = (uint64_t *)(void *)(at + done - lead);
		uint64_t value = *word;

		if (bytes == WORD)
			memcpy(&value, (const char *)src + done, WORD);
		else
			memcpy((char *)&value + lead, (const char *)src + done, bytes);
		store_word(run, word, value, streamed);
		done += bytes;
	}
	if (run->on_point && journal.count != before && run->countdown && !--run->countdown)
		run->on_point(run->arg, false);
}

static void flush_line(struct run *run, const char *line)
{
	for (size_t i = 0; may_be_pending(run, line) && i < run->count; i++)
		if ((uintptr_t)run->pending[i].word - (uintptr_t)line < LINE_BYTES)
			run->pending[i].thread = run->thread;
}

void recorder_flush(const void *media, size_t len)
{
	const char *end = (const char *)media + len;

	for (const char *line = (const char *)media - (uintptr_t)media % LINE_BYTES;
	     sim.medium == MEDIUM_DAX && line < end; line += LINE_BYTES)
		flush_line(sim.run, on_device(line));
}

static int by_address(const void *a, const void *b)
{
	const struct store *const *x = a;
	const struct store *const *y = b;

	if ((*x)->word != (*y)->word)
		return (*x)->word < (*y)->word ? -1 : 1;
	return *x < *y ? -1 : 1;
}

/* A store that becomes durable also settles the earlier stores to its word. */
static void settle_earlier_stores(struct run *run)
{
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): an array of pointers */
	const size_t each = sizeof(struct store *);
	struct store **order = malloc(run->count * each);

	if (!order)
		abort();
	for (size_t i = 0; i < run->count; i++)
		order[i] = &run->pending[i];
	qsort(order, run->count, each, by_address);
	for (size_t i = run->count - 1; i; i--)
		if (order[i]->thread == run->thread && order[i - 1]->word == order[i]->word)
			order[i - 1]->thread = run->thread;
	free(order);
}

/* Return: whether the site has its effect. */
static bool reach(struct run *run, enum fence_site site)
{
	fences_seen[site]++;
	if (run->on_point && run->count)
		run->on_point(run->arg, true);
	return (int)site != sim.disabled_site;
}

void recorder_fence(enum fence_site site)
{
	struct run *run = sim.run;
	size_t ready = 0;
	size_t left = 0;

	if (sim.medium == MEDIUM_PAGE || !reach(run, site))
		return;
	for (size_t i = 0; i < run->count; i++)
		ready += run->pending[i].thread == run->thread;
	if (ready && ready < run->count)
		settle_earlier_stores(run);
	for (size_t i = 0; i < run->count; i++)
		if (run->pending[i].thread != run->thread)
			run->pending[left++] = run->pending[i];
	run->count = left;
}

static void settle_pages(struct run *run, const void *media, size_t len)
{
	uintptr_t start = round_down((uintptr_t)on_device(media), BLOCK_BYTES);
	uintptr_t end = round_up((uintptr_t)on_device(media) + len, BLOCK_BYTES);
	size_t left = 0;

	for (size_t i = 0; i < run->count; i++)
		if ((uintptr_t)run->pending[i].word < start ||
		    (uintptr_t)run->pending[i].word >= end)
			run->pending[left++] = run->pending[i];
	run->count = left;
}

int recorder_sync(const void *media, size_t len, enum fence_site site)
{
	if (reach(sim.run, site))
		settle_pages(sim.run, media, len);
	return 0;
}

void device_scribble(char *media, size_t len, uint64_t pattern)
{
	settle_pages(sim.run, media, len);
	for (size_t at = 0; at < len; at += WORD)
		set_word((uint64_t *)(void *)(media + at), pattern);
	if (sim.run->on_point)
		sim.run->on_point(sim.run->arg, true);
}

/* SPDX-License-Identifier: BSD-3-Clause */
#include "recorder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cpu/kernel.h"
#include "format/bytes.h"
#include "group/scratch.h"
#include "member/media.h"

#define WORD sizeof(uint64_t)
#define SERVER_THREAD UINT32_MAX
#define ANY_THREAD (UINT32_MAX - 1)

uint64_t fences_seen[FENCE_SITE_COUNT];

static struct {
	int fd;
	int empty_fd; /* of a file with no bytes, whose pages raise SIGBUS */
	char *base;
	enum medium medium;
	uint64_t far;
	struct omission omission;
	struct run *run;
	size_t alias_count, alias_room;
	struct alias {
		const char *addr;
		size_t len;
		char *media;
	} *aliases;
} sim;

/* Every change to the media, so that it can be undone. */
static struct {
	size_t count, room;
	struct change {
		uint64_t *word;
		uint64_t was;
	} *changes;
} journal;

struct cover {
	struct cover *next;
	char *block;
	char hidden[BLOCK_BYTES]; /* what the device holds there */
};

static void *grow(void *array, size_t *room, size_t needed, size_t each)
{
	void *grown;

	if (needed <= *room)
		return array;
	*room = 2 * needed + 1024;
	grown = realloc(array, *room * each);
	if (!grown)
		abort();
	return grown;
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

static void set_block(char *block, const char *bytes)
{
	for (size_t at = 0; at < BLOCK_BYTES; at += WORD)
		set_word((uint64_t *)(block + at), get64(bytes + at));
}

static struct cover **find_cover(const char *media)
{
	struct cover **link = &sim.run->covers;

	while (*link && (uintptr_t)media - (uintptr_t)(*link)->block >= BLOCK_BYTES)
		link = &(*link)->next;
	return link;
}

bool device_is_covered(const char *media)
{
	return *find_cover(media);
}

void device_cover(char *block, const void *bytes)
{
	struct cover *cover = malloc(sizeof(*cover));

	if (!cover || device_is_covered(block))
		abort();
	cover->next = sim.run->covers;
	cover->block = block;
	memcpy(cover->hidden, block, BLOCK_BYTES);
	sim.run->covers = cover;
	set_block(block, bytes);
}

void device_uncover(const char *block)
{
	struct cover **link = find_cover(block);
	struct cover *cover = *link;

	if (!cover)
		abort();
	set_block(cover->block, cover->hidden);
	*link = cover->next;
	free(cover);
}

void recorder_reset(enum medium medium, uint64_t far_devices, struct omission omission)
{
	if (!sim.base) {
		sim.fd = memfd_create("media", MFD_CLOEXEC);
		sim.empty_fd = memfd_create("trap", MFD_CLOEXEC);
		if (sim.fd < 0 || sim.empty_fd < 0 || ftruncate(sim.fd, DEVICES * DEVICE_BYTES))
			abort();
		sim.base = mmap(NULL, DEVICES * DEVICE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
				sim.fd, 0);
		if (sim.base == MAP_FAILED)
			abort();
	}
	sim.medium = medium;
	sim.far = far_devices;
	sim.omission = omission;
}

struct run *recorder_run(void)
{
	return sim.run;
}

enum medium device_medium(unsigned device)
{
	return sim.far & bit(device) ? MEDIUM_PAGE : sim.medium;
}

unsigned device_at(const void *media)
{
	return (unsigned)((uint64_t)((const char *)media - sim.base) / DEVICE_BYTES);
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
	sim.aliases = grow(sim.aliases, &sim.alias_room, sim.alias_count + 1, sizeof(struct alias));
	sim.aliases[sim.alias_count++] = (struct alias){ addr, len, device_base(device) + offset };
	return 0;
}

static char *on_device(const void *address)
{
	if ((uintptr_t)address - (uintptr_t)sim.base < DEVICES * DEVICE_BYTES)
		return (char *)address;
	for (size_t i = sim.alias_count; i--;) {
		const struct alias *alias = &sim.aliases[i];

		if ((uintptr_t)address - (uintptr_t)alias->addr < alias->len)
			return alias->media + ((const char *)address - alias->addr);
	}
	abort(); /* the library stored outside its members */
}

/* No layout here has a checksum table that is long enough to move the data. */
bool is_in_a_table(const void *media)
{
	uint64_t offset = (uint64_t)((const char *)media - sim.base) % DEVICE_BYTES;

	return offset >= SUMS_OFFSET && offset < METADATA_BYTES - SUPERBLOCK_BYTES;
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
	if (is_in_a_table(word))
		area = 8;
	return (unsigned)(at / DEVICE_BYTES) * DEVICE_AREAS + area;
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
	run->listed++;
	run->lines[line_hash(store.word) / 64] |= bit(line_hash(store.word));
}

/* The recorder disarms a run's trap while it changes the media itself. */
static void arm_trap(const struct run *run, bool armed)
{
	if (run && run->trap &&
	    mmap(run->trap, BLOCK_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
		 armed ? sim.empty_fd : sim.fd, armed ? 0 : run->trap - sim.base) == MAP_FAILED)
		abort();
}

static void begin(struct run *run)
{
	run->outer = sim.run;
	run->journal_mark = journal.count;
	run->alias_mark = sim.alias_count;
	run->listed = 0;
	run->listing = true;
	run->thread = 1;
	run->count = run->room = run->late_count = 0;
	run->pending = run->late = NULL;
	run->on_point = NULL;
	run->countdown = 0;
	run->before_store = NULL;
	run->before_fence = NULL;
	run->before_undo = NULL;
	run->covers = NULL;
	run->outer_scratch = thread_heap.scratch;
	run->outer_flushes = thread_heap.flushes;
	thread_heap.scratch = thread_heap.flushes = NULL;
	run->trap = sim.run ? sim.run->trap : NULL;
	sim.run = run;
}

/* Stores a word again, after it was taken back. */
static void land(struct run *run, struct store store, bool durable)
{
	store.before = *store.word;
	store.thread = is_far_thread(store.thread) ? FAR_THREAD : 0;
	if (!durable)
		add_pending(run, store);
	set_word(store.word, store.after);
}

void run_begin(struct run *run, const bool *kept, uint64_t powered)
{
	const struct run *crashed = sim.run;

	begin(run);
	if (!crashed)
		return;
	arm_trap(crashed, false);
	for (const struct cover *cover = crashed->covers; cover; cover = cover->next)
		set_block(cover->block, cover->hidden);
	for (size_t i = crashed->count; i--;)
		set_word(crashed->pending[i].word, crashed->pending[i].before);
	for (size_t i = 0; i < crashed->count; i++) {
		unsigned device = device_at(crashed->pending[i].word);

		/*
		 * With eADR, all that a load can see is durable once the thread has left the CPU.
		 */
		if (!kept || kept[i])
			land(run, crashed->pending[i],
			     !(powered & bit(device)) || device_medium(device) == MEDIUM_EADR);
	}
	for (size_t i = 0; i < crashed->late_count; i++)
		if (powered & bit(device_at(crashed->late[i].word)))
			land(run, crashed->late[i], false);
	recorder_drain(FAR_THREAD);
	arm_trap(run, true);
}

static void undo_changes(size_t kept)
{
	while (journal.count > kept) {
		journal.count--;
		*journal.changes[journal.count].word = journal.changes[journal.count].was;
	}
}

struct bookmark run_bookmark(void)
{
	const struct run *run = sim.run;
	struct store *pending = malloc((run->count + 1) * sizeof(*pending));

	if (!pending || run->trap || run->covers || sim.far)
		abort();
	for (size_t i = 0; i < run->count; i++)
		pending[i] = run->pending[i];
	return (struct bookmark){ journal.count, run->count, pending };
}

void run_rewind(const struct bookmark *bookmark)
{
	if (bookmark->journal_count > journal.count)
		abort();
	undo_changes(bookmark->journal_count);
	sim.run->count = 0;
	for (size_t i = 0; i < bookmark->count; i++)
		add_pending(sim.run, bookmark->pending[i]);
}

void run_undo(struct run *run)
{
	if (run->before_undo)
		run->before_undo();
	arm_trap(run, false);
	while (run->covers)
		device_uncover(run->covers->block);
	undo_changes(run->journal_mark);
	free(run->pending);
	free(run->late);
	free(thread_heap.scratch);
	thread_heap.scratch = run->outer_scratch;
	free(thread_heap.flushes);
	thread_heap.flushes = run->outer_flushes;
	sim.alias_count = run->alias_mark;
	sim.run = run->outer;
	arm_trap(sim.run, true);
}

static void store_word(struct run *run, uint64_t *word, uint64_t value, bool streamed,
		       uint64_t ticket)
{
	enum medium medium = device_medium(device_at(word));
	bool needs_only_a_fence = medium == MEDIUM_EADR || (medium == MEDIUM_DAX && streamed);

	/* Storing what is there matters only if that is not durable yet. */
	if (run->listing && (value != *word || may_be_pending(run, word)) &&
	    !device_is_covered((char *)word))
		add_pending(run, (struct store){ word, *word, value,
						 needs_only_a_fence ? run->thread : 0, ticket });
	set_word(word, value);
}

/* Within one line. */
static void store_bytes(char *at, const void *src, size_t len, bool streamed, uint64_t ticket)
{
	struct run *run = sim.run;
	size_t before = journal.count;

	/* Zeroing and rebuilding mostly change nothing. */
	if (len >= WORD && !may_be_pending(run, at) && !memcmp(at, src, len))
		return;
	for (size_t done = 0; done < len;) {
		size_t lead = (uintptr_t)(at + done) % WORD;
		size_t bytes = min64(WORD - lead, len - done);
		uint64_t *word = (uint64_t *)(at + done - lead);
		uint64_t value = *word;

		if (bytes == WORD)
			memcpy(&value, (const char *)src + done, WORD);
		else
			memcpy((char *)&value + lead, (const char *)src + done, bytes);
		store_word(run, word, value, streamed, ticket);
		done += bytes;
	}
	if (run->on_point && journal.count != before && runs_out(&run->countdown))
		run->on_point(run->arg, false);
}

/* The vector loops store at most a line at once. */
void recorder_store(void *media, const void *src, size_t len, bool streamed)
{
	if (sim.run->before_store)
		sim.run->before_store(media);
	if (sim.run->thread != DEAD_THREAD)
		store_bytes(on_device(media), src, len, streamed, 0);
}

void recorder_plain_store(void *addr, const void *src, size_t len)
{
	unsigned thread = sim.run->thread;

	sim.run->thread = ANY_THREAD;
	store_bytes(on_device(addr), src, len, false, 0);
	sim.run->thread = thread;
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
	     sim.medium == MEDIUM_DAX && sim.run->count && line < end; line += LINE_BYTES)
		if (device_medium(device_at(on_device(line))) == MEDIUM_DAX)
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

/* Once a store is durable, a power cut cannot bring back the earlier stores to its word. */
static void supersede_earlier_stores(struct run *run, unsigned thread)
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
		if (order[i]->thread == thread && order[i - 1]->word == order[i]->word)
			order[i - 1]->thread = thread;
	free(order);
}

/* Return: whether the fence site has its effect, as it does unless it is omitted. */
static bool reach(struct run *run, enum fence_site site, bool remote)
{
	if (run->thread == DEAD_THREAD)
		return false;
	fences_seen[site]++;
	if (run->on_point && run->count)
		run->on_point(run->arg, true);
	if (site != sim.omission.site)
		return true;
	return sim.omission.part != OMIT_BOTH &&
	       (run->outer || sim.omission.part != (remote ? OMIT_REMOTE : OMIT_LOCAL));
}

static void make_thread_durable(struct run *run, unsigned thread)
{
	size_t ready = 0;
	size_t left = 0;

	for (size_t i = 0; i < run->count; i++)
		ready += run->pending[i].thread == thread;
	if (ready && ready < run->count)
		supersede_earlier_stores(run, thread);
	for (size_t i = 0; i < run->count; i++)
		if (run->pending[i].thread != thread)
			run->pending[left++] = run->pending[i];
	run->count = left;
}

void recorder_drain(unsigned thread)
{
	make_thread_durable(sim.run, thread);
}

void recorder_fence(enum fence_site site)
{
	if (sim.medium == MEDIUM_PAGE)
		return;
	if (sim.run->before_fence)
		(void)sim.run->before_fence(NULL);
	if (!reach(sim.run, site, false))
		return;
	for (size_t i = 0; sim.medium == MEDIUM_EADR && i < sim.run->count; i++)
		if (sim.run->pending[i].thread == ANY_THREAD && !is_far_thread(sim.run->thread))
			sim.run->pending[i].thread = sim.run->thread;
	make_thread_durable(sim.run, sim.run->thread);
}

static void make_pages_durable(struct run *run, const void *media, size_t len)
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
	int rc = sim.run->before_fence ? sim.run->before_fence(on_device(media)) : 0;

	if (!rc && reach(sim.run, site, false))
		make_pages_durable(sim.run, media, len);
	return rc;
}

static void fill_durably(char *media, size_t len, uint64_t pattern)
{
	make_pages_durable(sim.run, media, len);
	for (size_t at = 0; at < len; at += WORD)
		set_word((uint64_t *)(media + at), pattern);
}

void device_set_trap(char *block)
{
	if (sim.run->trap)
		abort();
	fill_durably(block, BLOCK_BYTES, UINT64_MAX);
	sim.run->trap = block;
	arm_trap(sim.run, true);
}

void device_scribble(char *media, size_t len, uint64_t pattern)
{
	if ((uintptr_t)sim.run->trap - (uintptr_t)media < len) {
		arm_trap(sim.run, false);
		sim.run->trap = NULL;
	}
	fill_durably(media, len, pattern);
	if (sim.run->on_point)
		sim.run->on_point(sim.run->arg, true);
}

static void store_lines(char *media, const char *src, size_t len, uint64_t ticket)
{
	for (size_t done = 0, part; done < len; done += part) {
		part = clip_to_unit((uintptr_t)media + done, len - done, LINE_BYTES);
		store_bytes(media + done, src + done, part, false, ticket);
	}
}

void server_write(char *media, const void *src, size_t len, uint64_t ticket)
{
	for (size_t done = 0, part; done < len; done += part) {
		const char *from = src ? (const char *)src + done : zeros;

		part = clip_to_unit((uintptr_t)media + done, len - done, BLOCK_BYTES);
		if (sim.run->count || memcmp(media + done, from, part) != 0)
			store_lines(media + done, from, part, ticket);
	}
}

void server_flush(unsigned device, uint64_t first, uint64_t last, enum fence_site site)
{
	struct run *run = sim.run;

	if (!reach(run, site, true))
		return;
	for (size_t i = 0; i < run->count; i++) {
		struct store *store = &run->pending[i];

		if (device_at(store->word) == device && store->ticket >= first &&
		    store->ticket <= last)
			store->thread = SERVER_THREAD;
	}
	make_thread_durable(run, SERVER_THREAD);
}

/* Undoes a device's pending stores from a ticket on. The caller frees those that were `kept`. */
static size_t take_back(unsigned device, uint64_t first, const bool *kept, struct store **taken)
{
	struct run *run = sim.run;
	size_t count = 0;
	size_t left = 0;

	*taken = calloc(run->count + 1, sizeof(**taken));
	if (!*taken)
		abort();
	for (size_t i = run->count; i--;)
		if (device_at(run->pending[i].word) == device && run->pending[i].ticket >= first)
			set_word(run->pending[i].word, run->pending[i].before);
	for (size_t i = 0; i < run->count; i++)
		if (device_at(run->pending[i].word) != device || run->pending[i].ticket < first)
			run->pending[left++] = run->pending[i];
		else if (kept[i])
			(*taken)[count++] = run->pending[i];
	run->count = left;
	return count;
}

void server_cut(unsigned device, const bool *kept)
{
	struct store *taken;
	size_t count = take_back(device, 0, kept, &taken);

	for (size_t i = 0; i < count; i++)
		land(sim.run, taken[i], true);
	free(taken);
}

void server_disconnect(unsigned device, uint64_t opened, const bool *kept, bool late)
{
	struct run *run = sim.run;

	server_catch_up(device);
	free(run->late);
	run->late_count = take_back(device, opened + 1, kept, &run->late);
	if (!late)
		server_catch_up(device);
}

void server_catch_up(unsigned device)
{
	struct run *run = sim.run;

	if (!run->late_count || device_at(run->late->word) != device)
		return;
	for (size_t i = 0; i < run->late_count; i++)
		land(run, run->late[i], false);
	run->late_count = 0;
}

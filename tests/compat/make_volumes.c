/* SPDX-License-Identifier: BSD-3-Clause */
/* Packs each sample that volumes/ lacks, and leaves the others. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "archive.h"
#include "samples.h"
#include "stories.h"

static void write_spans(struct pmraid *vol, const struct span spans[], size_t count,
			enum generation generation, unsigned flags)
{
	struct pmraid_iov iov[FIRST_SPANS + LATE_SPANS] = { 0 };
	size_t used;

	for (used = 0; used < count && spans[used].len; used++) {
		uint8_t *buf = must_alloc(spans[used].len);

		sample_fill(buf, spans[used], generation);
		iov[used] = (struct pmraid_iov){ spans[used].offset, buf, spans[used].len };
	}
	assert_ok(pmraid_writev(vol, iov, used, flags));
	while (used--)
		free((void *)iov[used].buf);
}

static void die(int number)
{
	(void)number;
	(void)raise(SIGKILL);
}

/* The next store to the member's data kills this process. Its logs can still be written. */
static void set_trap(struct pmraid *vol, unsigned slot)
{
	const struct pmraid_member_info member = member_info(vol, slot);
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[1024];
	void *base = NULL;

	if (!maps)
		fail_test("cannot read /proc/self/maps");
	while (!base && fgets(line, sizeof(line), maps))
		if (strstr(line, member.path))
			assert_int_equal(sscanf(line, "%p", &base), 1);
	(void)fclose(maps);
	if (!base)
		fail_test("%s is not mapped", member.path);
	(void)signal(SIGSEGV, die);
	assert_sys(mprotect((char *)base + member.data_offset, member.data_bytes, PROT_READ));
}

/* The slot becomes a primary while the copy before it is out. */
static void store_late_spans(struct pmraid *vol, const struct sample *sample, const char *before)
{
	void *maps[LATE_SPANS] = { 0 };

	assert_ok(pmraid_fail(vol, sample->slot - 1));
	for (unsigned i = 0; i < LATE_SPANS && sample->late[i].len; i++)
		assert_ok(pmraid_map(vol, &maps[i], sample->late[i].len, sample->late[i].offset,
				     PMRAID_MAP_WRITE));
	assert_ok(pmraid_readd(vol, before, 0));
	assert_ok(pmraid_wait(vol, -1));
	/* This leaves an intent, whose replay must not undo the stores. */
	write_spans(vol, (struct span[]){ first_span(0, pmraid_size(vol)) }, 1, FIRST, 0);
	for (unsigned i = 0; i < LATE_SPANS && maps[i]; i++)
		sample_fill(maps[i], sample->late[i], LATE);
	if (sample->ending == KILLED)
		(void)raise(SIGKILL);
}

static void live(const char *dir, const void *arg)
{
	const struct sample *sample = arg;
	const struct pmraid_create_opts opts = {
		.sz = sizeof(opts),
		.flags = (sample->shape.checksums ? PMRAID_CREATE_CHECKSUMS : 0) |
			 (sample->mapped ? PMRAID_OPEN_NO_THREAD : 0),
		.level = sample->shape.level,
		.chunk_bytes = sample->shape.chunk_bytes,
		.member_bytes = MEMBER_BYTES,
		.name = sample->name,
		.page_bytes = sample->shape.page_bytes,
	};
	struct path paths[PMRAID_MAX_MEMBERS];
	const char *members[PMRAID_MAX_MEMBERS];
	struct span first[FIRST_SPANS];
	struct pmraid *vol;

	for (unsigned slot = 0; slot < sample->shape.members; slot++) {
		paths[slot] = sample_member(dir, slot);
		members[slot] = paths[slot].text;
	}
	assert_ok(pmraid_create(&vol, members, sample->shape.members, &opts));
	for (unsigned i = 0; i < FIRST_SPANS; i++)
		first[i] = first_span(i, pmraid_size(vol));
	write_spans(vol, first, FIRST_SPANS, FIRST, 0);

	if (sample->mapped)
		store_late_spans(vol, sample, members[sample->slot - 1]);
	if (sample->ending == DEGRADED)
		assert_ok(pmraid_fail(vol, sample->slot));
	if (sample->ending >= KILLED)
		set_trap(vol, sample->slot);
	if (sample->ending != CLOSED)
		write_spans(vol, sample->late, LATE_SPANS, LATE,
			    sample->ending == KILLED_IN_BATCH ? PMRAID_WRITE_ATOMIC : 0);
	assert_ok(pmraid_close(vol));
}

int main(void)
{
	for (const struct sample *sample = samples; sample < samples + sample_count; sample++)
		if (!archive_add(sample->name, live, sample, sample->ending >= KILLED))
			return 1;
	return !add_stories();
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Accidents that other programs bring on a member's file. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../member/nbd/server.h"
#include "outages.h"
#include "report.h"
#include "tamper.h"
#include "workers.h"
#include "writer.h"

static struct path away_path(unsigned slot)
{
	return format_text("%s/slot%u", shared->away.text, slot);
}

static void cut(const char *path, uint64_t size)
{
	note("truncating %s to %" PRIu64 " bytes", path, size);
	assert_sys(truncate(path, (off_t)size));
}

void delete_file(const struct outage *outage)
{
	assert_sys(unlink(outage->path.text));
}

void cut_at_a_page(const struct outage *outage)
{
	uint64_t sizes[] = { 0, pick(MEMBER_BYTES / PAGE_BYTES) * PAGE_BYTES, pick_offset() };

	cut(outage->path.text, sizes[pick(COUNT_OF(sizes))]);
}

/* The cut is not in the file's last page, where the library cannot notice it at once. */
void cut_within_a_page(const struct outage *outage)
{
	cut(outage->path.text, least(pick_target().place.at, MEMBER_BYTES - 64 * KIB - PAGE_BYTES) +
				       1 + pick(PAGE_BYTES - 1));
}

/* Overwrites as dd does: in order from the head, where the library notices it at once. */
void overwrite(const struct outage *outage)
{
	static uint8_t bytes[MIB];
	uint64_t end = (1 + pick(MEMBER_BYTES / MIB)) * MIB;

	memset(bytes, 0, sizeof(bytes));
	if (pick(2))
		rng_fill(&writer.rng, bytes, sizeof(bytes));
	for (uint64_t at = 0; at < end; at += sizeof(bytes))
		file_write(outage->path.text, bytes, sizeof(bytes), at);
}

/* Copies as cp does, which empties the file first, or as dd conv=notrunc does. */
static void copy_over(const char *from, const char *to)
{
	bool truncating = pick(2);

	note("copying %s over it, %s", from, truncating ? "truncating it" : "in place");
	(truncating ? file_copy : copy_in_place)(from, to);
}

static unsigned another_slot(unsigned slot)
{
	return (slot + 1 + pick(slot_count() - 1)) % slot_count();
}

void overwrite_with_another_member(const struct outage *outage)
{
	copy_over(path_of(another_slot(outage->slot)).text, outage->path.text);
}

/* A spare is dropped once it is deleted, cut short or overwritten. */
void lose_a_spare(const struct outage *outage)
{
	static accident_fn *const ways[] = { delete_file, cut_at_a_page, overwrite };
	struct outage spare = { .path = new_member_path() };

	(void)outage;
	writer.allowed_events = EVENT(SPARE_DROPPED);
	writer.seen_events = 0;
	must(pmraid_spare_add(writer.vol, spare.path.text, 0));
	ways[pick(COUNT_OF(ways))](&spare);
	hasten_check();
	await(writer.seen_events & EVENT(SPARE_DROPPED));
	if (volume_info(writer.vol).spare_count)
		report(FOUND_WRONG_STATE, "a spare that was dropped is still listed");
}

void move_away(const struct outage *outage)
{
	assert_sys(rename(outage->path.text, away_path(outage->slot).text));
}

void move_back_and_readd(const struct outage *outage)
{
	assert_sys(rename(away_path(outage->slot).text, outage->path.text));
	readd(outage);
}

/* Failing the member and adding it again makes the copy some epochs old. */
void take_old_copy(const struct outage *outage)
{
	file_copy(outage->path.text, shared->backup.text);
	cause_on(accident_named("failed"), outage->slot);
	make_whole();
	shared->needs_cleanup = true;
}

/* Only the heartbeat tells this copy from the member, once the service thread has had a turn. */
void take_copy_of_this_epoch(const struct outage *outage)
{
	struct heartbeat_words heartbeat;

	file_copy(outage->path.text, shared->backup.text);
	await_idle(); /* This waits for a turn that is under way. */
	heartbeat = heartbeat_of(outage->path.text);
	await(has_beaten_twice(outage->path.text, heartbeat));
	await_idle();
}

void put_old_copy_back(const struct outage *outage)
{
	copy_over(shared->backup.text, outage->path.text);
}

void rename_old_copy_back(const struct outage *outage)
{
	assert_sys(rename(shared->backup.text, outage->path.text));
}

/* A member is known by its superblock, so this is harmless. */
void swap_names(const struct outage *outage)
{
	struct member_paths members = list_closed_members();

	assert_sys(renameat2(AT_FDCWD, outage->path.text, AT_FDCWD,
			     members.paths[another_slot(outage->slot)].text, RENAME_EXCHANGE));
}

/* An open without enough members is refused and changes nothing, even after a kill. */
void open_without_too_many(const struct outage *outage)
{
	struct member_paths members = list_closed_members();
	uint64_t away = 0;

	for (unsigned slot = outage->slot; can_spare(away); slot = (slot + 1) % slot_count())
		away |= SLOT(slot);
	must_give(try_open_without(&members, away, PMRAID_OPEN_DEGRADED), -EIO);
}

void lose_the_first_replacement(const struct outage *outage)
{
	struct path path = new_member_path();

	must(pmraid_limit_rate(writer.vol, SLOW_BYTES_PER_SECOND));
	must(pmraid_replace(writer.vol, outage->slot, path.text, 0));
	await_traffic();
	cut(path.text, pick(MEMBER_BYTES / PAGE_BYTES) * PAGE_BYTES);
	must(pmraid_limit_rate(writer.vol, 0));
	await(state_of(outage->slot) == PMRAID_MEMBER_FAILED);
	replace_with_new_file(outage);
}

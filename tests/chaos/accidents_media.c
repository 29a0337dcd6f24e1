/* SPDX-License-Identifier: BSD-3-Clause */
/* Accidents in the media: poison, and bytes that change without an error. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kill.h"
#include "maps.h"
#include "oracle.h"
#include "outages.h"
#include "report.h"
#include "sums.h"
#include "tamper.h"
#include "workers.h"
#include "writer.h"

#define CHECKSUM_EVENTS (EVENT(CHECKSUM_ERROR) | EVENT(MEMBER_UNRELIABLE))

static uint64_t last_poisoned_at;

/*
 * A bad block straight after the last counts as the same fault, and raises no event of its own. A
 * resync would get the page repaired too soon, as a worker would, and its end can change the slot.
 */
static struct target pick_separate_target(void)
{
	struct target target;

	await_idle();
	do
		target = pick_target();
	while (target.place.at == last_poisoned_at + PAGE_BYTES);
	return target;
}

static void poison(const struct target *target, uint64_t slots)
{
	/* A worker could get the page repaired before all of its mappings are poisoned. */
	workers_stop();
	endanger(slots & SLOT(target->place.slot));
	for_each_bit (slot, slots) {
		note("poisoning slot %u at %" PRIu64 ", for offset %" PRIu64, slot,
		     target->place.at, target->block.offset);
		poison_mappings(path_of(slot).text, target->place.at);
	}
	last_poisoned_at = target->place.at;
	workers_start();
}

void poison_one_copy(const struct outage *outage)
{
	struct target target = pick_separate_target();
	uint64_t slots = SLOT(target.place.slot);

	(void)outage;
	if (pick(2))
		slots = SLOT(first_slot(target.place.guards));
	writer.seen_events = 0;
	poison(&target, slots);
	kill_point(MOMENT_AFTER_ACCIDENT);
	for (unsigned i = 0; i < 4 && poisoned_pages(); i++)
		await_traffic();
	if (poisoned_pages())
		scrub(0);
	await(!poisoned_pages() && writer.seen_events & EVENT(BLOCK_REPAIRED));
}

/* The workers keep off the block, so that only the caller can bring it to the library's notice. */
static struct range poison_a_mapped_block(void)
{
	struct target target = pick_separate_target();

	writer.seen_events = 0;
	workers_avoid(target.row);
	poison(&target, SLOT(target.place.slot));
	return target.block;
}

static void check_mapped_block(struct range block)
{
	uint8_t bytes[PAGE_BYTES];

	load_from_map(bytes, block);
	oracle_judge_quiet("a load from a poisoned map", bytes, block);
}

static void await_healing(struct range block)
{
	await(!poisoned_pages() && writer.seen_events & EVENT(BLOCK_REPAIRED));
	check_mapped_block(block);
	workers_avoid((struct range){ 0 });
}

void poison_under_the_map(const struct outage *outage)
{
	struct range block = poison_a_mapped_block();

	(void)outage;
	check_mapped_block(block);
	await_healing(block);
}

/* Sends the signal that Linux sends for poison that nothing has loaded yet. */
void warn_of_poison(const struct outage *outage)
{
	struct range block = poison_a_mapped_block();
	siginfo_t info = { .si_signo = SIGBUS, .si_code = BUS_MCEERR_AO };

	(void)outage;
	info.si_addr = (char *)writer.map + block.offset;
	info.si_addr_lsb = (short)__builtin_ctzll(PAGE_BYTES);
	assert_sys(syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), SIGBUS, &info));
	await_healing(block);
}

/* The poison costs the map, but no byte that was persisted. */
void poison_the_primary(const struct outage *outage)
{
	struct range block = poison_a_mapped_block();
	uint8_t bytes[PAGE_BYTES];

	(void)outage;
	if (load_from_map(bytes, block))
		report(FOUND_WRONG_STATE, "a writable map hides poison in its primary");
	check_revocation();
	await(!poisoned_pages() && writer.seen_events & EVENT(BLOCK_REPAIRED));
	map_as(PMRAID_MAP_WRITE);
	await_healing(block);
}

/* Exactly the block's runs are listed, and the rest of its row reads right. */
static void check_lost(const struct block_runs *block, struct range row)
{
	struct pmraid_extent lost = { .sz = sizeof(lost) };
	uint64_t from = row.offset, total = 0;

	for (const struct block_run *run = block->runs; run < block->runs + block->count; run++) {
		must(pmraid_next_lost(writer.vol, from, &lost));
		if (lost.offset != run->offset || lost.len != run->len)
			report(FOUND_WRONG_STATE,
			       "%" PRIu64 " bytes at %" PRIu64 " are listed as lost", lost.len,
			       lost.offset);
		oracle_check("before a lost run", (struct range){ from, run->offset - from });
		from = run->offset + run->len;
		total += run->len;
	}
	oracle_check("after a lost block", (struct range){ from, end_of(row) - from });
	if (volume_info(writer.vol).lost_bytes != total)
		report(FOUND_WRONG_STATE, "more is lost than the block's %" PRIu64 " bytes", total);
}

/* What the block held gives -EIO until it is written again, and no other byte does. */
void poison_every_copy(const struct outage *outage)
{
	struct fixture fix = { .vol = writer.vol, .shape = shared->plan.shape->shape };
	struct target target = pick_separate_target();
	struct block_runs block = runs_of_block(&fix, target.block.offset);
	const struct block_run *run;
	uint8_t byte;

	(void)outage;
	writer.loose_stores_must_stay = false; /* The block gets the model's bytes. */
	writer.allowed_events = EVENT(DATA_LOST);
	writer.seen_events = 0;
	workers_avoid(target.row);
	poison(&target, SLOT(target.place.slot) | target.place.guards);
	for (unsigned i = 0; i < 2; i++) {
		run = &block.runs[pick(block.count)];
		must_give(pmraid_read(writer.vol, &byte, 1, run->offset + pick(run->len)), -EIO);
		await_traffic();
	}
	await(writer.seen_events & EVENT(DATA_LOST));
	check_lost(&block, target.row);

	for (run = block.runs; run < block.runs + block.count; run++)
		must(pmraid_write(writer.vol, shared->model + run->offset, run->len, run->offset,
				  0));
	oracle_check("a lost block that was written again", target.row);
	workers_avoid((struct range){ 0 });
	await(!poisoned_pages());
}

/* Until it is put right the row may read wrong, and a write to it may spread the damage. */
static struct target corrupt(const struct outage *outage)
{
	struct target target = pick_target();

	writer.allowed_events = EVENT(MISMATCH) | (has_traits(CHECKSUMS) ? CHECKSUM_EVENTS : 0);
	workers_avoid(target.row);
	note("corrupting %s at %" PRIu64, outage->path.text, target.place.at);
	scribble(outage->path.text, target.place.at);
	return target;
}

void corrupt_and_scrub(const struct outage *outage)
{
	struct target target = corrupt(outage);
	struct pmraid_progress found = scrub(PMRAID_SCRUB_REPAIR);

	if (found.wrong_slots != SLOT(outage->slot) || found.mismatched_bytes != PAGE_BYTES ||
	    found.repaired_bytes != PAGE_BYTES)
		report(FOUND_MISMATCH,
		       "the scrub blames slots %#" PRIx64 " for %" PRIu64
		       " bytes, and repaired %" PRIu64,
		       found.wrong_slots, found.mismatched_bytes, found.repaired_bytes);
	oracle_check("after a scrub's repair", target.row);
	workers_avoid((struct range){ 0 });
}

static void check_only_mismatch(unsigned slot, uint64_t at)
{
	enum pmraid_verdict verdict =
		has_traits(PROVABLE) ? PMRAID_VERDICT_PROVED : PMRAID_VERDICT_CHOSEN;
	struct pmraid_mismatch found = { .sz = sizeof(found) };

	must_give(pmraid_scrub_get_mismatch(writer.vol, 1, &found), -ERANGE);
	must(pmraid_scrub_get_mismatch(writer.vol, 0, &found));
	if (found.slots != SLOT(slot) || found.verdict != verdict ||
	    found.outcome != PMRAID_OUTCOME_REPAIRED || found.member_len != PAGE_BYTES ||
	    found.member_offset != at - member_info(writer.vol, slot).data_offset)
		report(FOUND_MISMATCH,
		       "the scrub blames slots %#" PRIx64 " for %" PRIu64 " bytes at %" PRIu64
		       ", with verdict %d and outcome %d",
		       found.slots, found.member_len, found.member_offset, found.verdict,
		       found.outcome);
}

/* The victim is mostly the member that reads use, which a scrub that had to guess would keep. */
void corrupt_and_trust_the_rest(const struct outage *outage)
{
	struct target target = pick_target();
	unsigned slot = has_traits(ALL_LOCAL) && !pick(4) ? first_slot(target.place.guards)
							  : target.place.slot;
	uint64_t group = has_traits(PARITY) ? SLOT(shape_width()) - 1
					    : SLOT(target.place.slot) | target.place.guards;
	const struct pmraid_scrub_opts opts = { .sz = sizeof(opts),
						.flags = PMRAID_SCRUB_REPAIR,
						.trusted_slots = group & ~SLOT(slot) };

	(void)outage;
	writer.allowed_events = EVENT(MISMATCH);
	workers_avoid(target.row);
	note("corrupting slot %u at %" PRIu64, slot, target.place.at);
	scribble(path_of(slot).text, target.place.at);
	must(pmraid_scrub_start(writer.vol, &opts));
	await_scrub();
	oracle_check("after a repair from the trusted slots", target.row);
	check_only_mismatch(slot, target.place.at);
	workers_avoid((struct range){ 0 });
}

/* The new member gets what the others prove, and not a copy of the wrong bytes. */
void corrupt_and_replace(const struct outage *outage)
{
	struct target target = corrupt(outage);

	replace_working_member(outage);
	oracle_check("after replacing a corrupt member", target.row);
	workers_avoid((struct range){ 0 });
}

/* A repairing scrub blames no other slot, and leaves nothing for the next to find. */
static void scrub_away(unsigned slot)
{
	struct pmraid_progress found = scrub(PMRAID_SCRUB_REPAIR);

	if (found.wrong_slots & ~SLOT(slot) || found.suspect_slots ||
	    found.repaired_bytes != found.mismatched_bytes)
		report(FOUND_MISMATCH,
		       "the scrub blames slots %#" PRIx64 " for %" PRIu64
		       " bytes, and repaired %" PRIu64,
		       found.wrong_slots | found.suspect_slots, found.mismatched_bytes,
		       found.repaired_bytes);
	writer.allowed_events = 0;
	scrub(0);
}

void corrupt_and_read(const struct outage *outage)
{
	struct target target = pick_target();
	unsigned slot = target.place.slot;
	uint64_t errors = member_info(writer.vol, slot).checksum_errors;

	(void)outage;
	writer.allowed_events = EVENT(MISMATCH) | CHECKSUM_EVENTS;
	workers_avoid(target.row);
	note("corrupting slot %u at %" PRIu64, slot, target.place.at);
	scribble(path_of(slot).text, target.place.at);
	oracle_check("a corrupt block", target.block);
	if (member_info(writer.vol, slot).checksum_errors <= errors)
		report(FOUND_WRONG_STATE, "slot %u counts no error for a corrupt block", slot);
	workers_avoid((struct range){ 0 });
	scrub_away(slot);
}

/*
 * The workers race the damage, which is to data, parity and the first page of the table. No call
 * outlasts a burst: one that kept finding its repair undone would rightly fail the member.
 */
void corrupt_under_traffic(const struct outage *outage)
{
	writer.allowed_events = EVENT(MISMATCH) | CHECKSUM_EVENTS;
	for (unsigned i = 0; i < 32; i++) {
		uint64_t at = pick(16) ? pick_offset() : TABLE_AT;

		note("corrupting slot %u at %" PRIu64, outage->slot, at);
		scribble(outage->path.text, at);
		if (i % 8 == 7) {
			await_traffic();
			workers_stop();
			workers_start();
			take_all_events();
		}
	}
	scrub_away(outage->slot);
}

void destroy_a_superblock(const struct outage *outage)
{
	struct pmraid_examination examined = { .sz = sizeof(examined) };
	struct pmraid_progress found;

	await_idle(); /* The epochs of a resync would write the superblock again. */
	writer.allowed_events = EVENT(MISMATCH);
	scribble(outage->path.text, pick(2) * SUPERBLOCK_AT);
	kill_point(MOMENT_AFTER_ACCIDENT);
	await_traffic();
	found = scrub(0);
	must(pmraid_examine(outage->path.text, &examined));
	if (found.mismatched_bytes || found.repaired_superblock_slots != SLOT(outage->slot) ||
	    examined.valid_copies != 2)
		report(FOUND_MISMATCH,
		       "the scrub repaired superblocks of slots %#" PRIx64 ", and found %" PRIu64
		       " bytes wrong; slot %u now has %u good ones",
		       found.repaired_superblock_slots, found.mismatched_bytes, outage->slot,
		       examined.valid_copies);
}

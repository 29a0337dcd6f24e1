/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A record outlives its write, so the sectors that it names may have been corrupted since. Bytes
 * that fit their sum are all old or all new, so they are always taken before those that do not.
 * Only where too few fit are bytes taken as they are, for a torn write cannot be told from
 * corruption.
 */
#include "group/checked_replay.h"

#include <isa-l/erasure_code.h>

#include "group/parity_math.h"
#include "group/sector_store.h"

struct replay_job {
	struct recovery *recovery;
	const struct record *record;
	unsigned position; /* whose record it is */
	struct sector_state state;
};

/* `replay` returns false to have the sector checked again, after a fault. */
static void replay_sectors(struct recovery *recovery, unsigned position,
			   const struct record *record, bool (*replay)(struct replay_job *job))
{
	struct replay_job job = { .recovery = recovery, .record = record, .position = position };
	struct span span = { record->offset, record->len };

	for_each_sector (sector, recovery->group, span) {
		do
			sector_check(recovery->group, recovery->set, 0, sector, &job.state);
		while (!replay(&job));
	}
}

/* The sum is stored even if it is there, as a killed process may have left it in the cache. */
static void settle(const struct replay_job *job, unsigned position, const char *bytes)
{
	struct recovery *recovery = job->recovery;

	sector_settle(recovery->group, recovery->set, &job->state, position, bytes,
		      &recovery->pending);
	sums_put_or_kill(recovery->group, recovery->set->holder[position], job->state.sector.span,
			 bytes, &recovery->pending);
}

/* Gives these holders the bytes that follow from a basis. */
static bool settle_from(struct replay_job *job, uint64_t basis, uint64_t positions)
{
	_Alignas(LINE_BYTES) char bytes[BLOCK_BYTES];
	unsigned position;

	job->state.basis = basis;
	for_each_bit (position, basis ? positions : 0) {
		if (!sector_make(job->recovery->group, job->recovery->set, &job->state, position,
				 bytes))
			return false;
		settle(job, position, bytes);
	}
	return true;
}

/* A copy that fits any copy's sum outranks those that do not. After that, the majority counts. */
static unsigned rank_of(const struct group *group, const struct sector_state *state, unsigned copy)
{
	uint64_t sum = sum_of(group, 0, state->sector, state->hashes[copy]);
	unsigned agreeing = 0;
	bool fits_a_sum = false;
	unsigned other;

	for_each_bit (other, state->readable) {
		fits_a_sum |= sum_matches(state->sums[other], sum);
		agreeing += state->hashes[other] == state->hashes[copy];
	}
	return agreeing + (fits_a_sum ? MAX_SLOTS : 0);
}

static bool replay_copies(struct replay_job *job)
{
	uint64_t best = 0;
	unsigned highest = 0;
	unsigned copy;

	if (job->record->mask &
	    bit((unsigned)((job->state.sector.span.offset - job->record->offset) / BLOCK_BYTES)))
		return true;
	for_each_bit (copy, job->state.readable) {
		/* A local copy wins a tie, as it does without checksums. */
		unsigned rank = 2 * rank_of(job->recovery->group, &job->state, copy) +
				!!(job->recovery->set->local & bit(copy));

		if (rank > highest) {
			highest = rank;
			best = bit(copy);
		}
	}
	return settle_from(job, best, job->recovery->set->live);
}

void checked_replay_copies(struct recovery *recovery, unsigned position,
			   const struct record *record)
{
	replay_sectors(recovery, position, record, replay_copies);
}

/* A fresh stripe may come out as any bytes, as long as they are consistent. */
static bool replay_stripe(struct replay_job *job)
{
	const struct group *group = job->recovery->group;
	uint64_t live = job->recovery->set->live;
	uint64_t basis = job->state.basis;

	if (!basis)
		basis = sector_best(group, &job->state, live, group->data_members);
	return settle_from(job, basis, is_enough(group, basis) ? live : basis);
}

/* payload[0] is that of the first live parity, and payload[1] that of the second. */
static const char *partial_parity(const struct replay_job *job, const struct row *row,
				  unsigned parity)
{
	bool has_p = chunk_holder(row, row->group->data_members);

	return job->recovery->payload[parity && has_p] +
	       (job->state.sector.span.offset - job->record->offset);
}

/* A sector of a chunk step. With the partial parity, the data or any one parity gives the rest. */
struct chunk_job {
	struct replay_job *job;
	struct row row;
	unsigned written;   /* the data's position */
	uint64_t positions; /* that and the parity's, if they are live */
	_Alignas(LINE_BYTES) char data[BLOCK_BYTES];
	_Alignas(LINE_BYTES) char parity[BLOCK_BYTES];
};

static unsigned parity_at(const struct chunk_job *chunk, unsigned position)
{
	return index_of(&chunk->row, position) - chunk->row.group->data_members;
}

static uint8_t factor_of(const struct chunk_job *chunk, unsigned position)
{
	return coefficient(parity_at(chunk, position), index_of(&chunk->row, chunk->written));
}

/* Sets `data` to what one position's bytes imply. Return: false after a fault. */
static bool derive_data(struct chunk_job *chunk, unsigned source)
{
	const struct group *group = chunk->row.group;
	struct sector_state *state = &chunk->job->state;
	size_t len = state->sector.span.len;

	state->basis = bit(source);
	if (!sector_make(group, chunk->row.set, state, source, chunk->data))
		return false;
	if (source == chunk->written)
		return true;
	group->key.kernel->multiply_add(
		chunk->parity, partial_parity(chunk->job, &chunk->row, parity_at(chunk, source)),
		chunk->data, 1, len);
	group->key.kernel->multiply_add(chunk->data, zeros, chunk->parity,
					gf_inv(factor_of(chunk, source)), len);
	return true;
}

/* A position's bytes, as they follow from `data`. They last until the next call. */
static const char *derived(struct chunk_job *chunk, unsigned position)
{
	if (position == chunk->written)
		return chunk->data;
	chunk->row.group->key.kernel->multiply_add(
		chunk->parity, partial_parity(chunk->job, &chunk->row, parity_at(chunk, position)),
		chunk->data, factor_of(chunk, position), chunk->job->state.sector.span.len);
	return chunk->parity;
}

static bool fits_some_sum(struct chunk_job *chunk)
{
	const struct group *group = chunk->row.group;
	const struct sector_state *state = &chunk->job->state;
	unsigned position;

	for_each_bit (position, chunk->positions & state->readable)
		if (sector_fits(group, state, position,
				sector_hash(group, NULL, derived(chunk, position),
					    state->sector.span.len)))
			return true;
	return false;
}

static bool replay_chunk(struct replay_job *job)
{
	const struct group *group = job->recovery->group;
	const struct member_set *set = job->recovery->set;
	struct chunk_job chunk = { .job = job,
				   .row = row_at(group, set,
						 job->record->offset >> group->row_shift),
				   .written = lowest_bit(job->record->mask) };
	bool proved = false;
	unsigned position;
	uint64_t best;

	chunk.positions = set->live & (job->record->mask |
				       positions_of(&chunk.row, low_bits(group->parities)
									<< group->data_members));
	best = sector_best(group, &job->state, chunk.positions, 1);
	if (!best)
		return true;
	/* Bytes that do not fit their own sum may still imply some that fit another's. */
	for_each_bit (position,
		      best & job->state.good ? 0 : chunk.positions & job->state.readable) {
		if (!derive_data(&chunk, position))
			return false;
		proved = fits_some_sum(&chunk);
		if (proved)
			break;
	}
	if (!proved && !derive_data(&chunk, lowest_bit(best)))
		return false;
	for_each_bit (position, chunk.positions)
		settle(job, position, derived(&chunk, position));
	return true;
}

void checked_replay_step(struct recovery *recovery, const struct record *record)
{
	/* No writer logs a partial parity for several chunks. */
	if (!record->payload_bytes || count_bits(record->mask) == 1)
		replay_sectors(recovery, 0, record,
			       record->payload_bytes ? replay_chunk : replay_stripe);
}

static bool replay_alone(struct replay_job *job)
{
	uint64_t own = job->state.readable & bit(job->position);

	return settle_from(job, own, own);
}

void checked_replay_alone(struct recovery *recovery, unsigned position, const struct record *record)
{
	replay_sectors(recovery, position, record, replay_alone);
}

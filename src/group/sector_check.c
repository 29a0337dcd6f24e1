/* SPDX-License-Identifier: BSD-3-Clause */
#include "group/sector_check.h"

struct checking {
	const struct group *group;
	const struct member_set *set;
	struct sector_state *state;
	uint64_t unproven; /* positions whose sums are not to be believed */
};

/* Poison in a mapped member's table is damage like any other, and is cleared by the next store. */
static void read_holder(const struct checking *job, unsigned position)
{
	struct member *member = job->set->holder[position];
	const struct group *group = job->group;
	struct sector_state *state = job->state;
	_Alignas(LINE_BYTES) char bytes[BLOCK_BYTES];
	struct span span = state->sector.span;
	uint64_t sum;

	span_load_past_holes(group, member, span, bytes);
	state->hashes[position] = sector_hash(group, NULL, bytes, span.len);
	if (!member_load(member, sum_offset(group, state->sector.number), &sum, sizeof(sum))) {
		state->unasked |= member->base ? 0 : bit(position);
		sum = NO_SUM;
	}
	state->sums[position] = job->unproven & bit(position) ? NO_SUM : le64toh(sum);
	if (sector_fits(group, state, position, state->hashes[position]))
		state->good |= bit(position);
	if (sum_is_intact(state->sums[position]))
		state->refuted |= bit(position) & ~state->good;
	else
		state->flawed |= bit(position) & state->good;
	if (!memcmp(bytes, bytes + sizeof(sum), span.len - sizeof(sum)))
		state->blank |= bit(position);
}

/*
 * Whether the other holders vouch for a basis in which some sums are damaged. What follows from it
 * must fit every sum that is intact. And it needs a witness: such a sum, or bytes that agree. Bytes
 * that are all blank are no witness, as wiping both data and table would leave the same.
 */
static bool is_vouched_for(const struct checking *job, uint64_t basis)
{
	const struct sector_state *state = job->state;
	const struct group *group = job->group;
	struct span span = state->sector.span;
	_Alignas(LINE_BYTES) char bytes[BLOCK_BYTES];
	bool witnessed = false;
	unsigned position;

	for_each_bit (position, state->readable & ~basis) {
		uint64_t hash;

		group->ops->compute(group, job->set, basis, position, span, bytes);
		hash = sector_hash(group, NULL, bytes, span.len);
		if (state->refuted & bit(position)) {
			if (!sector_fits(group, state, position, hash))
				return false;
			witnessed = true;
		} else if ((basis | bit(position)) & ~state->good & ~state->blank) {
			witnessed |= hash == state->hashes[position];
		}
	}
	return witnessed;
}

/* Any one of the holders with a damaged sum may be wrong too, so each has its turn to be left out.
 */
static uint64_t find_vouched_basis(const struct checking *job)
{
	const struct sector_state *state = job->state;
	uint64_t unknown = state->readable & ~state->good & ~state->refuted;
	unsigned width = job->group->width;
	unsigned start;

	for_each_bit (start, is_enough(job->group, state->good | unknown) ? unknown : 0) {
		uint64_t basis = state->good;

		for (unsigned i = 0; i < width && !is_enough(job->group, basis); i++)
			basis |= unknown & bit(wrap(job->group, start + i));
		if (is_vouched_for(job, basis))
			return basis;
	}
	return 0;
}

static void check_guarded(void *arg)
{
	const struct checking *job = arg;
	const struct group *group = job->group;
	struct sector_state *state = job->state;
	uint64_t near;
	unsigned position;

	state->good = state->flawed = state->refuted = state->blank = state->unasked = 0;
	for_each_bit (position, state->readable)
		read_holder(job, position);
	near = state->good & job->set->local;
	if (is_enough(group, state->good))
		state->basis = first_chunks(group, near ? near : state->good,
					    state->sector.span.offset, group->data_members);
	else
		state->basis = find_vouched_basis(job);
}

static void run_check(struct checking job, uint64_t excluded, struct sector sector)
{
	job.state->sector = sector;
	do
		job.state->readable = span_usable(job.group, job.set, sector.span) & ~excluded;
	while (!media_run(job.set->all, job.set->count, check_guarded, &job));
}

void sector_check(const struct group *group, const struct member_set *set, uint64_t excluded,
		  struct sector sector, struct sector_state *state)
{
	run_check((struct checking){ group, set, state, 0 }, excluded, sector);
}

bool sector_check_joiners(const struct group *group, struct member_set *set, uint64_t stand_ins,
			  struct sector_state *state)
{
	unsigned position;

	for_each_bit (position, stand_ins) {
		set->holder[position] = set->joiner[position];
		set->local |= set->holder[position]->base ? bit(position) : 0;
	}
	set->live |= stand_ins;
	set->joining &= ~stand_ins;
	run_check((struct checking){ group, set, state, stand_ins }, 0, state->sector);
	/* With fewer sums than joiners, bytes that are out of date could cancel out. */
	return state->basis && state->refuted &&
	       count_bits(state->basis & stand_ins) <= count_bits(state->refuted);
}

uint64_t sector_best(const struct group *group, const struct sector_state *state,
		     uint64_t positions, unsigned count)
{
	uint64_t others = state->readable & ~state->blank;
	const uint64_t ranks[] = { state->good, others & ~state->refuted, others, state->readable };
	uint64_t best = 0;

	for (unsigned i = 0; i < COUNT_OF(ranks); i++)
		best |= first_chunks(group, positions & ranks[i] & ~best, state->sector.span.offset,
				     count - count_bits(best));
	return best;
}

struct making {
	const struct group *group;
	const struct member_set *set;
	const struct sector_state *state;
	unsigned position;
	char *out;
	bool unchanged;
};

static void make_guarded(void *arg)
{
	struct making *job = arg;
	const struct sector_state *state = job->state;
	const struct group *group = job->group;
	struct span span = state->sector.span;
	unsigned source = group->parities ? job->position : lowest_bit(state->basis);

	if (state->basis & bit(source)) {
		span_load_past_holes(group, job->set->holder[source], span, job->out);
		job->unchanged =
			sector_hash(group, NULL, job->out, span.len) == state->hashes[source];
		return;
	}
	job->unchanged =
		group->ops->compute(group, job->set, state->basis, job->position, span, job->out);
	for_each_bit (source, state->basis)
		job->unchanged &= sector_hash(group, NULL,
					      data_at(group, job->set->holder[source], span.offset),
					      span.len) == state->hashes[source];
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is written through the job */
bool sector_make(const struct group *group, const struct member_set *set,
		 const struct sector_state *state, unsigned position, char *out)
{
	struct making job = { group, set, state, position, out, false };

	return media_run(set->all, set->count, make_guarded, &job) && job.unchanged;
}

struct fetching {
	const struct group *group;
	const struct member_set *set;
	uint64_t excluded;
	unsigned position;
	struct span span;
	char *out;
	bool sound, failed;
};

static void fetch_guarded(void *arg)
{
	struct fetching *job = arg;
	uint64_t usable = span_usable(job->group, job->set, sectors_around(job->group, job->span));

	job->sound = verify_fetch(job->group, job->set, usable & ~job->excluded, job->position,
				  job->span, job->out);
}

/* Return: false if the sector has no good copy. */
static bool fetch_sector(struct fetching *job, struct sector sector)
{
	struct span part = span_overlap(sector.span, job->span);
	_Alignas(LINE_BYTES) char bytes[BLOCK_BYTES];
	struct sector_state state;

	do {
		sector_check(job->group, job->set, job->excluded, sector, &state);
		job->failed |= sector_failing(&state) != 0;
		/* A good chunk stands by itself, whatever has become of the rest of its row. */
		if (state.good & bit(job->position) && job->group->parities)
			state.basis = bit(job->position);
		if (!state.basis)
			return false;
	} while (!sector_make(job->group, job->set, &state, job->position, bytes));
	job->group->key.kernel->load(job->out + (part.offset - job->span.offset),
				     bytes + (part.offset - sector.span.offset), part.len);
	return true;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is written through the job */
size_t sectors_fetch(const struct group *group, const struct member_set *set, unsigned position,
		     uint64_t excluded, struct span span, char *out, bool *failed)
{
	struct fetching job = { group, set, excluded, position, span, out, false, false };
	size_t done = 0;
	struct fault fault;

	/* A fault may be in the table, so it is noted only if it recurs in the data. */
	if (likely(guard_run(set->all, set->count, fetch_guarded, &job, &fault) && job.sound))
		return span.len;
	for_each_sector (sector, group, span) {
		if (!fetch_sector(&job, sector))
			break;
		done += span_overlap(sector.span, span).len;
	}
	*failed |= job.failed;
	return done;
}

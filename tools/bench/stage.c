// SPDX-License-Identifier: BSD-3-Clause
#include "stage.h"

#include "latency.h"

/*
 * The trials run volume by volume, and on each volume peer by peer. Raw serves every volume, so it
 * stays open beside the peer of the moment.
 */
struct stage {
	struct run *run;
	struct subject ours, baseline, raw, peer;
	const struct trial *last;
};

static bool same_volume(const struct trial *a, const struct trial *b)
{
	return a->layout.level == b->layout.level && a->layout.members == b->layout.members &&
	       a->layout.chunk_bytes == b->layout.chunk_bytes &&
	       a->layout.page_bytes == b->layout.page_bytes &&
	       a->layout.checksums == b->layout.checksums &&
	       a->working_set_bytes == b->working_set_bytes;
}

/* Only our own side is on the members that the user named. */
static struct subject_setup setup_for(const struct run *run, const struct trial *trial,
				      enum side side)
{
	struct subject_setup setup = trial_setup(run, trial);

	if (side != SIDE_OURS)
		setup.named = (struct named_members){ 0 };
	if (side == SIDE_BASELINE)
		setup.library = run->baseline;
	return setup;
}

uint64_t stage_footprint_bytes(const struct run *run, const struct trials *trials)
{
	const struct trial *end = trials->list + trials->count;
	bool any_raw = false;
	uint64_t most = 0;

	for (const struct trial *t = trials->list; t < end; t++)
		any_raw |= t->peer == &subject_raw;
	for (const struct trial *t = trials->list; t < end; t++) {
		struct subject_setup ours = setup_for(run, t, SIDE_OURS);
		struct subject_setup other = setup_for(run, t, SIDE_PEER);
		uint64_t bytes = subject_pmraid.footprint_bytes(&ours);

		if (run->baseline)
			bytes += subject_pmraid.footprint_bytes(&other);
		if (any_raw)
			bytes += subject_raw.footprint_bytes(&other);
		if (t->peer != &subject_raw && t->peer->open)
			bytes += t->peer->footprint_bytes(&other);
		if (bytes > most)
			most = bytes;
	}
	return most;
}

static int close_subject(struct subject *subject)
{
	void *state = subject->state;

	subject->state = NULL;
	return state ? subject->ops->close(state) : 0;
}

static int open_subject(const struct run *run, const struct trial *trial, enum side side,
			struct subject *subject)
{
	struct subject_setup setup = setup_for(run, trial, side);
	struct scratch scratch;
	int err;

	if (subject->state)
		return 0;
	if (scratch_make(&scratch, run->machine.dir))
		return -1;
	subject->ops = side == SIDE_PEER ? trial->peer : &subject_pmraid;
	err = subject->ops->open(&subject->state, scratch.path, &setup);
	if (scratch_remove(&scratch) || err)
		return -1;
	return subject_fill(subject, trial->working_set_bytes);
}

/* Closes what the @next trial cannot use, or everything if there is none. */
static int clear_stage(struct stage *stage, const struct trial *next)
{
	const struct trial *last = stage->last;
	bool same = last && next && same_volume(last, next);
	int err = 0;

	if (!same) {
		err |= close_subject(&stage->ours);
		err |= close_subject(&stage->baseline);
	}
	if (!same || last->peer != next->peer)
		err |= close_subject(&stage->peer);
	if (!last || !next || last->working_set_bytes != next->working_set_bytes)
		err |= close_subject(&stage->raw);
	stage->last = next;
	return err;
}

static int perform(struct stage *stage, struct trial *trial)
{
	struct subject *peer = trial->peer == &subject_raw ? &stage->raw : &stage->peer;
	struct run *run = stage->run;

	return clear_stage(stage, trial) || open_subject(run, trial, SIDE_OURS, &stage->ours) ||
	       open_subject(run, trial, SIDE_PEER, peer) ||
	       (run->baseline && open_subject(run, trial, SIDE_BASELINE, &stage->baseline)) ||
	       subject_pmraid_describe(stage->ours.state, &run->volume) ||
	       (trial->topic == TOPIC_LATENCY ? latency_run : trial_run)(
		       run, trial, (struct subject[]){ stage->ours, *peer, stage->baseline });
}

/* The first of the waiting trials that have most in common with the last one; NULL if none waits.
 */
static struct trial *choose_next(const struct trials *trials, const struct trial *last)
{
	struct trial *best = NULL;
	int best_likeness = -1;

	for (struct trial *t = trials->list; t < trials->list + trials->count; t++) {
		int likeness = last && same_volume(last, t) ? 1 + (last->peer == t->peer) : 0;

		if (!t->measured && trial_can_run(t) && likeness > best_likeness) {
			best = t;
			best_likeness = likeness;
		}
	}
	return best;
}

int stage_run(struct run *run, const struct trials *trials)
{
	struct stage stage = { .run = run };
	struct trial *trial;
	int err = 0;

	while (!err && (trial = choose_next(trials, stage.last)))
		err = perform(&stage, trial);
	return clear_stage(&stage, NULL) || err ? -1 : 0;
}

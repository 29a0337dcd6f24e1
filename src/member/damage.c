/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/damage.h"

#include <sys/mman.h>

#include "base/system.h"
#include "format/state.h"

/* A member with this many faults in a minute keeps failing. */
#define MOST_STRIKES 100
#define STRIKE_WINDOW_NS (60 * SECOND_NS)

/* Neighbouring blocks that are repaired further apart in time are separate faults. */
#define RUN_GAP_NS SECOND_NS

/* So that a member that is corrupt throughout does not push all other events out. */
#define MOST_ANNOUNCED_RUNS 32
#define ANNOUNCE_WINDOW_NS (10 * UINT64_C(1000000000))

void damage_init(struct damage *damage)
{
	atomic_init(&damage->dead, false);
	atomic_init(&damage->superseded, false);
	atomic_init(&damage->listed, false);
	atomic_init(&damage->bouncing, false);
	atomic_init(&damage->no_space_at, NO_PAGE);
	atomic_init(&damage->at_canary, 0);
	damage->bounces = NULL;
	pthread_mutex_init(&damage->bounces_mutex, NULL);
	pthread_mutex_init(&damage->sync_mutex, NULL);
	pthread_mutex_init(&damage->clear_mutex, NULL);
	pthread_mutex_init(&damage->mutex, NULL);
	damage->cause = NULL;
	damage->fault_seq = NULL;
	damage->raised = false;
	damage->strikes = 0;
	damage->first_strike_ns = 0;
	damage->repaired_to = damage->last_repair_ns = 0;
	damage->bad.count = damage->counted.count = 0;
	damage->errors = (struct error_counts){ .sectors = 0 };
	damage->last_error_end = UINT64_MAX;
	damage->recent_runs = 0;
	damage->first_run_ns = 0;
}

struct bounce *bounce_allocate(size_t page_bytes)
{
	size_t size = sizeof(struct bounce) + page_bytes;
	struct bounce *bounce =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (bounce == MAP_FAILED)
		return NULL;
	bounce->size = size;
	return bounce;
}

void bounce_free(struct bounce *bounce)
{
	if (bounce)
		munmap(bounce, bounce->size);
}

void damage_destroy(struct damage *damage)
{
	while (damage->bounces) {
		struct bounce *bounce = damage->bounces;

		damage->bounces = bounce->next;
		bounce_free(bounce);
	}
	pthread_mutex_destroy(&damage->bounces_mutex);
	pthread_mutex_destroy(&damage->sync_mutex);
	pthread_mutex_destroy(&damage->clear_mutex);
	pthread_mutex_destroy(&damage->mutex);
}

static void report_and_unlock(struct damage *damage)
{
	bool raise = damage->fault_seq &&
		     (damage->bad.count || damage->cause || atomic_load(&damage->bouncing));

	if (damage->fault_seq && raise != damage->raised)
		fault_seq_bump(damage->fault_seq, raise ? 1 : -1);
	damage->raised = raise;
	atomic_store(&damage->listed, damage->bad.count != 0);
	atomic_store(&damage->dead, damage->cause != NULL);
	pthread_mutex_unlock(&damage->mutex);
}

void damage_report_to(struct damage *damage, struct fault_seq *fault_seq)
{
	pthread_mutex_lock(&damage->mutex);
	if (damage->raised && fault_seq != damage->fault_seq) {
		fault_seq_bump(damage->fault_seq, -1);
		damage->raised = false;
	}
	damage->fault_seq = fault_seq;
	report_and_unlock(damage);
}

void damage_kill(struct damage *damage, const char *cause)
{
	pthread_mutex_lock(&damage->mutex);
	if (!damage->cause)
		damage->cause = cause;
	report_and_unlock(damage);
}

void damage_set_bouncing(struct damage *damage, bool bouncing)
{
	pthread_mutex_lock(&damage->mutex);
	atomic_store(&damage->bouncing, bouncing);
	report_and_unlock(damage);
}

bool damage_strike(struct damage *damage)
{
	uint64_t now = monotonic_ns();
	bool out;

	pthread_mutex_lock(&damage->mutex);
	if (!damage->strikes || now - damage->first_strike_ns > STRIKE_WINDOW_NS) {
		damage->strikes = 0;
		damage->first_strike_ns = now;
	}
	out = ++damage->strikes > MOST_STRIKES;
	pthread_mutex_unlock(&damage->mutex);
	return out;
}

bool damage_follows_last(struct damage *damage, uint64_t offset, uint64_t len)
{
	uint64_t now = monotonic_ns();
	bool follows;

	pthread_mutex_lock(&damage->mutex);
	follows = offset == damage->repaired_to && now - damage->last_repair_ns < RUN_GAP_NS;
	damage->repaired_to = offset + len;
	damage->last_repair_ns = now;
	pthread_mutex_unlock(&damage->mutex);
	return follows;
}

static bool may_announce_run(struct damage *damage)
{
	uint64_t now = monotonic_ns();

	if (!damage->recent_runs || now - damage->first_run_ns > ANNOUNCE_WINDOW_NS) {
		damage->recent_runs = 0;
		damage->first_run_ns = now;
	}
	return ++damage->recent_runs <= MOST_ANNOUNCED_RUNS;
}

struct error_news damage_count_error(struct damage *damage, uint64_t offset, uint64_t len,
				     bool repaired)
{
	struct error_news news = { false, false };

	pthread_mutex_lock(&damage->mutex);
	if (!ranges_overlap(&damage->counted, offset, offset + len)) {
		bool was_unreliable = is_unreliable(damage->errors);

		damage->errors.sectors++;
		damage->errors.runs += offset != damage->last_error_end;
		news.event = offset != damage->last_error_end && may_announce_run(damage);
		news.unreliable = !was_unreliable && is_unreliable(damage->errors);
		damage->last_error_end = offset + len;
	}
	/* If the list is full, a sector may be counted twice, or its next error not at all. */
	if (repaired)
		(void)ranges_remove(&damage->counted, offset, offset + len);
	else
		(void)ranges_add(&damage->counted, offset, offset + len);
	pthread_mutex_unlock(&damage->mutex);
	return news;
}

void damage_count(struct damage *damage, uint64_t repaired_bytes, uint64_t wrong_bytes)
{
	pthread_mutex_lock(&damage->mutex);
	damage->errors.repaired_bytes += repaired_bytes;
	damage->errors.wrong_bytes += wrong_bytes;
	pthread_mutex_unlock(&damage->mutex);
}

struct error_counts damage_errors(struct damage *damage)
{
	struct error_counts errors;

	pthread_mutex_lock(&damage->mutex);
	errors = damage->errors;
	pthread_mutex_unlock(&damage->mutex);
	return errors;
}

uint64_t damage_bad_bytes(struct damage *damage)
{
	uint64_t bytes;

	pthread_mutex_lock(&damage->mutex);
	bytes = ranges_bytes(&damage->bad);
	pthread_mutex_unlock(&damage->mutex);
	return bytes;
}

void damage_add(struct damage *damage, uint64_t offset, uint64_t len)
{
	pthread_mutex_lock(&damage->mutex);
	if (!ranges_add(&damage->bad, round_down(offset, BLOCK_BYTES),
			round_up(offset + len, BLOCK_BYTES)) &&
	    !damage->cause)
		damage->cause = "has more bad blocks than can be listed";
	report_and_unlock(damage);
}

void damage_remove(struct damage *damage, uint64_t offset, uint64_t len)
{
	pthread_mutex_lock(&damage->mutex);
	if (!ranges_remove(&damage->bad, offset, offset + len) && !damage->cause)
		damage->cause = "has more bad blocks than can be listed";
	report_and_unlock(damage);
}

uint64_t damage_next(struct damage *damage, uint64_t offset)
{
	const struct range *range;
	uint64_t next;

	pthread_mutex_lock(&damage->mutex);
	range = ranges_next(&damage->bad, offset);
	next = range ? max64(range->start, round_down(offset, BLOCK_BYTES)) : UINT64_MAX;
	pthread_mutex_unlock(&damage->mutex);
	return next;
}

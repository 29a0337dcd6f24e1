/* SPDX-License-Identifier: BSD-3-Clause */
/* The write path of a mirror whose members are all mapped: the steps for mirror_protocol.h. */
#include "group/copies.h"
#include "group/log.h"
#include "group/mirror.h"
#include "group/mirror_protocol.h"
#include "group/mirror_round.h"

struct mirror_write {
	const struct group *group;
	const struct member_set *set;
	const struct piece *piece;
	struct row_lock *lock;
	bool durable;
	struct pending pending;
};

static inline bool log_intent(void *arg)
{
	struct mirror_write *write = arg;
	const struct group *group = write->group;
	const struct member_set *set = write->set;
	uint64_t row = write->piece->row;
	_Alignas(LINE_BYTES) char header[RECORD_HEADER_BYTES];

	if (has_intent(write->lock, set, row))
		return false;
	write->lock->intent_set = NULL;
	log_encode_intent(group, row, header);
	for (unsigned i = 0; i < set->count; i++)
		log_header(group, set->all[i], cell_of(row), header, &write->pending);
	return true;
}

static inline bool confirm_intent(void *arg, bool durable)
{
	struct mirror_write *write = arg;

	if (durable)
		note_intent(write->lock, write->set, write->piece->row);
	return durable;
}

static inline struct copies copies_of(const struct member_set *set)
{
	return (struct copies){ set->all, set->count, set->flush };
}

static inline void store_copies(void *arg)
{
	struct mirror_write *write = arg;
	const struct piece *piece = write->piece;

	copies_store(write->group, copies_of(write->set),
		     (struct span){ piece->offset, piece->len }, piece->src ? piece->src : zeros,
		     &write->pending);
}

static void store_copies_by_block(void *arg)
{
	struct mirror_write *write = arg;
	const struct piece *piece = write->piece;

	copies_store_by_block(write->group, copies_of(write->set),
			      (struct span){ piece->offset, piece->len },
			      piece->src ? piece->src : zeros, &write->pending);
}

/* One guard covers both steps, as a guard for each would slow every write. */
static void write_guarded(void *arg)
{
	struct mirror_write *write = arg;
	struct mirror_steps steps = { log_intent, confirm_intent, store_copies };

	write->durable = mirror_log_and_store(steps, write, &write->pending);
}

/*
 * A fault in the log leaves the row untouched. Once the intent is logged the copies may already
 * differ, so the write is finished wherever it can land.
 */
static __attribute__((cold)) void finish_after_fault(struct mirror_write *write)
{
	struct mirror_steps steps = { log_intent, confirm_intent, store_copies_by_block };

	if (has_intent(write->lock, write->set, write->piece->row))
		(void)mirror_log_and_store(steps, write, &write->pending);
}

bool mirror_write(struct group *group, const struct member_set *set, const struct piece *piece)
{
	struct mirror_write write;

	if (unlikely(set->remote))
		return mirror_write_round(
			&(struct round_piece){ .group = group, .set = set, .piece = *piece }, 1);
	write.group = group;
	write.set = set;
	write.piece = piece;
	write.lock = &group->locks[cell_of(piece->row)];
	pending_init(&write.pending);

	if (likely(media_run(set->all, set->count, write_guarded, &write)))
		return write.durable;
	finish_after_fault(&write);
	return false;
}

/* Fetches one line of each page to be stored to, so that the CPU walks the page tables early. */
void mirror_prefetch(const struct group *group, const struct member_set *set,
		     const struct piece *piece)
{
	if (unlikely(set->remote))
		return;
	for (unsigned i = 0; i < set->count; i++) {
		const struct member *member = set->all[i];

		__builtin_prefetch(member->base + cell_offset(group, cell_of(piece->row)) + 2048);
		__builtin_prefetch(data_at(group, member, piece->offset + piece->len - 1));
	}
	if (piece->src)
		prefetch_start(piece->src, piece->len);
}

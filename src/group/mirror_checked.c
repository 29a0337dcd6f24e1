/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The write path of a mirror with checksums: its `log` and `store` for round.h.
 *
 * A piece is stored from an image of its whole sectors, in the scratch, and the sums are those of
 * that image. Where the piece has only part of a sector, the rest is read and verified. If that
 * fails, the round is given up, or goes on without that piece, so that the sector is healed first.
 *
 * The intent names only the sectors that are written, since recovery cannot tell corruption there
 * from a torn write.
 */
#include "group/log.h"
#include "group/mirror.h"
#include "group/scratch.h"
#include "group/sector_store.h"

#define ROW_SECTORS 16

/* The round's state: the one piece whose image is in the scratch. */
struct image {
	const struct piece *piece;
	bool sound; /* the old bytes that it needs have been verified */
	struct span span;
	uint64_t sums[ROW_SECTORS];
};

static struct span span_of(const struct piece *piece)
{
	return (struct span){ piece->offset, piece->len };
}

/* A mirror's sectors are blocks. */
static struct span blocks_of(const struct piece *piece)
{
	uint64_t start = round_down(piece->offset, BLOCK_BYTES);

	return (struct span){ start, round_up(piece->offset + piece->len, BLOCK_BYTES) - start };
}

/* Verifies the old bytes of the block that has an offset, and loads them unless `out` is NULL. */
static bool verify_old(const struct piece *piece, uint64_t offset, char *out)
{
	struct span block = { round_down(offset, BLOCK_BYTES), BLOCK_BYTES };
	const struct member_set *set = piece->set;

	return verify_fetch(piece->group, set, span_usable(piece->group, set, block),
			    set->nearest[0], block, out);
}

/* Return: false if the rest of the sector has failed its checksum. */
static __attribute__((noinline)) bool gather_sector(const struct piece *piece, struct span sector,
						    char *out)
{
	struct span part = span_overlap(sector, span_of(piece));

	if (part.len < sector.len && !verify_old(piece, sector.offset, out))
		return false;
	piece_copy(piece, part.offset - piece->offset, part.len,
		   out + (part.offset - sector.offset));
	return true;
}

static inline bool make_image(struct image *image, const struct piece *piece)
{
	const struct group *group = piece->group;

	image->span = blocks_of(piece);
	for (size_t at = 0; at < image->span.len; at += BLOCK_BYTES) {
		uint64_t offset = image->span.offset + at;
		struct sector sector = { { offset, BLOCK_BYTES }, offset / BLOCK_BYTES };
		char *out = thread_heap.scratch + at;
		uint64_t hash;

		if (likely(piece->src && offset >= piece->offset &&
			   offset + BLOCK_BYTES <= piece->offset + piece->len))
			hash = sector_hash(group, out, piece->src + (offset - piece->offset),
					   BLOCK_BYTES);
		else if (gather_sector(piece, sector.span, out))
			hash = sector_hash(group, NULL, out, BLOCK_BYTES);
		else
			return false;
		image->sums[at / BLOCK_BYTES] = sum_of(group, 0, sector, hash);
	}
	return true;
}

/* After a fault the image is kept, as the copies that it was made from may be half written. */
static inline void prepare(struct image *image, const struct piece *piece)
{
	if (image->piece == piece)
		return;
	image->sound = make_image(image, piece);
	image->piece = piece;
}

/* A piece's blocks, as a mask of those in its row. */
static uint64_t mask_of(const struct piece *piece)
{
	struct span span = blocks_of(piece);

	return low_bits((unsigned)(span.len / BLOCK_BYTES))
	       << span.offset / BLOCK_BYTES % ROW_SECTORS;
}

/* A cell holds one intent, so that names the blocks of all the round's pieces in its row. */
static inline enum fence_site log_intent(struct round *round, const struct piece *piece)
{
	const struct group *group = piece->group;
	struct row_lock *lock = &piece->group->locks[cell_of(piece->row)];
	struct record record = { .kind = RECORD_INTENT };
	_Alignas(LINE_BYTES) char header[RECORD_HEADER_BYTES];
	uint64_t blocks = mask_of(piece);
	unsigned first, count;

	for (const struct piece *other = piece + 1; other < round->end; other++)
		if (other->row == piece->row && other->group == group)
			blocks |= mask_of(other);
	if (lock->intent_set == piece->set && lock->intent_row == piece->row &&
	    !(blocks & ~lock->intent_blocks))
		return NO_FENCE;
	first = lowest_bit(blocks);
	count = highest_bit(blocks) + 1 - first;
	record.offset = row_offset(group, piece->row) + first * BLOCK_BYTES;
	record.len = count * BLOCK_BYTES;
	record.mask = ~(blocks >> first) & low_bits(count);
	record_encode(&group->key, header, &record, NULL);
	mirror_log(piece, header, &round->pending);
	/* Noted before the fence, so that other pieces in the row do not log it again. */
	lock->intent_set = piece->set;
	lock->intent_row = piece->row;
	lock->intent_blocks = blocks;
	return FENCE_CHECKED_INTENT;
}

static inline enum fence_site log_piece(struct round *round, struct piece *piece)
{
	enum fence_site site = log_intent(round, piece);

	/* The first image is made while the intent drains. */
	if (piece == round->pieces)
		prepare(round->state, piece);
	sums_reserve(piece->group, piece->set, piece->offset / BLOCK_BYTES);
	return site;
}

/*
 * Verifies the old bytes before any intent names them. If the write were then refused, the intent
 * would stay, and recovery could take the corruption for a torn write.
 */
static inline bool edges_are_sound(struct round *round)
{
	struct image *image = round->state;

	for_each_piece (piece, round) {
		uint64_t end = piece->offset + piece->len;

		if (likely(!((piece->offset | end) % BLOCK_BYTES)))
			continue;
		round_guard(round, piece);
		if (piece == round->pieces) {
			prepare(image, piece);
			if (!image->sound)
				return false;
		} else if ((piece->offset % BLOCK_BYTES &&
			    !verify_old(piece, piece->offset, NULL)) ||
			   (end % BLOCK_BYTES && round_down(end, BLOCK_BYTES) >= piece->offset &&
			    !verify_old(piece, end, NULL))) {
			return false;
		}
	}
	return true;
}

/* Remote copies go first, so that their servers work while the local ones are stored. */
static __attribute__((noinline)) void store_carefully(struct round *round, struct piece *piece,
						      const char *src)
{
	const struct image *image = round->state;
	const struct member_set *set = piece->set;

	if (set->remote)
		remote_store(piece, span_of(piece), src, &round->pending);
	for (unsigned i = 0; i < set->count; i++)
		if (!set->all[i]->base)
			sums_put_or_kill(piece->group, set->all[i], image->span,
					 thread_heap.scratch, &round->pending);
	for (unsigned i = 0; i < set->count; i++) {
		if (!set->all[i]->base)
			continue;
		round->faulted |= !span_put_usable(piece->group, set->all[i], span_of(piece), src,
						   &round->pending);
		sums_put_or_kill(piece->group, set->all[i], image->span, thread_heap.scratch,
				 &round->pending);
		round->faulted |= damage_is_fatal(&set->all[i]->damage);
	}
}

static inline void store_piece(struct round *round, struct piece *piece)
{
	const struct group *group = piece->group;
	const struct member_set *set = piece->set;
	const char *src = thread_heap.scratch + piece->offset % BLOCK_BYTES;
	uint64_t first = piece->offset / BLOCK_BYTES;
	struct image *image = round->state;

	prepare(image, piece);
	if (unlikely(!image->sound)) {
		round->faulted = true;
		return;
	}
	if (unlikely(round->faulted || set->remote)) {
		store_carefully(round, piece, src);
		return;
	}
	for (unsigned i = 0; i < set->count; i++) {
		for (size_t n = 0; n < image->span.len / BLOCK_BYTES; n++)
			sum_store(group, set->all[i], first + n, image->sums[n]);
		sums_flush(group, set->all[i], first, image->span.len / BLOCK_BYTES,
			   &round->pending);
	}
	for (unsigned i = 0; i < set->count; i++)
		span_store_mapped(group, set->all[i], span_of(piece), src, &round->pending);
}

static void write_guarded(void *arg)
{
	struct round *round = arg;

	if (round->logged || edges_are_sound(round))
		log_and_store(round, (struct protocol){ log_piece, NULL, store_piece,
							FENCE_CHECKED_COPIES });
}

bool checked_mirror_write(struct round *round)
{
	struct image image;
	bool whole;

	image.piece = NULL;
	round->state = &image;
	whole = round_run(round, write_guarded);
	round->state = NULL;
	for_each_piece (piece, round) {
		/* After a fault, some member may lack an intent that was noted. */
		if (unlikely(!whole))
			piece->group->locks[cell_of(piece->row)].intent_set = NULL;
		else if (unlikely(piece->set->remote))
			remote_note_acked(piece);
	}
	return whole;
}

void checked_mirror_prefetch(const struct piece *pieces, const struct piece *end)
{
	struct burst burst;

	burst.count = 0;
	for (const struct piece *piece = pieces; piece < end; piece++)
		for (unsigned i = 0; !piece->set->remote && i < piece->set->count; i++)
			burst_add(&burst,
				  piece->set->all[i]->base +
					  sum_offset(piece->group, piece->offset / BLOCK_BYTES));
	burst_fire(&burst);
	mirror_prefetch(pieces, end);
}

/* SPDX-License-Identifier: BSD-3-Clause */
#include "target/served.h"

#include "format/superblock.h"
#include "member/diagnose.h"
#include "member/excuse.h"
#include "member/load.h"
#include "member/reserve.h"
#include "member/store.h"

/* The kernels stream whole units of this size, and leave shorter stores in the cache. */
#define UNIT_BYTES 256
/* Of a store, besides one for each block, as a fault may show only one of its bad blocks. */
#define SPARE_TRIES 4

static bool load_mark(const struct served *served, unsigned copy, uint64_t *mark)
{
	return member_load(served->member, superblock_offset(copy) + SUPERBLOCK_CRC_OFFSET, mark,
			   sizeof(*mark));
}

static void note_marks(struct served *served, uint64_t offset, uint64_t len)
{
	for (unsigned copy = 0; copy < COUNT_OF(served->marks); copy++)
		if (offset < superblock_offset(copy) + BLOCK_BYTES &&
		    offset + len > superblock_offset(copy) &&
		    !load_mark(served, copy, &served->marks[copy]))
			served->marks[copy] = 0;
}

/*
 * Superblocks change only through the target, even by the appliance method. As on a local member,
 * one that is destroyed is no proof, nor is one that cannot be read.
 */
void served_check_marks(struct served *served)
{
	bool changed = false;
	uint64_t mark;

	if (served_is_lost(served))
		return;
	for (unsigned copy = 0; copy < COUNT_OF(served->marks); copy++) {
		if (!load_mark(served, copy, &mark) || (mark && mark == served->marks[copy]))
			return;
		changed |= mark != served->marks[copy];
	}
	if (changed)
		damage_kill(&served->member->damage, "was overwritten by another program");
}

int served_open(struct served *served)
{
	struct member *member;
	int rc = member_open(served->path, MEMBER_WRITE, NULL, &member);

	if (rc)
		return rc;
	member->kernel = served->kernel;
	member->data_offset = METADATA_BYTES;
	rc = member->bytes < MIN_MEMBER_BYTES
		     ? refuse(-EINVAL,
			      "%.768s is smaller than 32 MiB, the least "
			      "that a member has; enlarge it, or if it was cut short, make a new "
			      "one and use pmraid replace",
			      served->path)
		     : member_allocate(member);
	if (!rc)
		rc = excuse_range(member->base, member->bytes);
	if (rc) {
		member_close(member);
		return rc;
	}
	member_read_health(member, &member->health);
	member_prefault(member);
	reservation_load(member, &served->reservation);
	pending_init(&served->pending);
	served->member = member;
	served->deleted = served->unfenced = false;
	note_marks(served, 0, member->bytes);
	return 0;
}

void served_close(struct served *served)
{
	if (served->member)
		excuse_end(served->member->base);
	member_close(served->member);
	served->member = NULL;
}

void served_check(struct served *served)
{
	struct member *member = served->member;

	if (served_is_lost(served))
		return;
	if (member_has_vanished(member) || member_is_cut_in_last_page(member))
		damage_kill(&member->damage, "shrank or went away");
	served->deleted = member_is_deleted(member);
	served_check_marks(served);
}

bool served_is_lost(const struct served *served)
{
	return !served->member || damage_is_fatal(&served->member->damage);
}

/* The bad blocks are listed, since a store that does not fault would not clear them either. */
static enum wire_status load(struct served *served, uint64_t offset, char *buf, size_t len)
{
	struct member *member = served->member;

	if (!damage_touches(&member->damage, offset, len) && member_load(member, offset, buf, len))
		return STATUS_OK;
	served_check(served);
	if (served_is_lost(served))
		return STATUS_MEMBER_LOST;
	for (size_t done = 0, part; done < len; done += part) {
		part = clip_to_unit(offset + done, len - done, BLOCK_BYTES);
		if (!member_load(member, offset + done, buf + done, part))
			damage_add(&member->damage, round_down(offset + done, BLOCK_BYTES),
				   BLOCK_BYTES);
	}
	return damage_touches(&member->damage, offset, len) ? STATUS_UNREADABLE : STATUS_OK;
}

/* A file that is cut within its last page gives zeros after the cut, and nothing faults. */
static enum wire_status served_load(struct served *served, uint64_t offset, char *buf, size_t len)
{
	enum wire_status status = load(served, offset, buf, len);

	if (offset + len + served->member->align > served->member->bytes)
		served_check(served);
	else
		served_check_marks(served);
	return served_is_lost(served) ? STATUS_MEMBER_LOST : status;
}

/*
 * A bad block of data is cleared only by a write of all of it, or the rest would read as zeros. In
 * the metadata, as on a local member, each record has a checksum that zeros do not fit.
 */
static bool clear_under(struct served *served, uint64_t offset, size_t len)
{
	struct member *member = served->member;
	uint64_t unit = member_clear_unit(member);
	uint64_t at;

	while ((at = damage_next(&member->damage, round_down(offset, BLOCK_BYTES))) <
	       offset + len) {
		at = round_down(at, unit);
		if ((at >= METADATA_BYTES && (at < offset || at + unit > offset + len)) ||
		    member_clear(member, at, unit))
			return false;
		damage_remove(&member->damage, at, unit);
		served->cleared = true;
	}
	return true;
}

static enum wire_status store_units(struct served *served, uint64_t offset, const char *src,
				    size_t len)
{
	struct member *member = served->member;

	for (size_t tries = SPARE_TRIES + len / BLOCK_BYTES; tries && !served_is_lost(served);
	     tries--) {
		if (damage_touches(&member->damage, offset, len) &&
		    !clear_under(served, offset, len))
			return STATUS_POISON;
		if (member_store_once(member, offset, src, len, &served->pending))
			return STATUS_OK;
		served->cleared = true; /* the diagnosis clears the metadata's */
		if (member_still_lacks_space(member))
			return STATUS_NO_SPACE;
	}
	return served_is_lost(served) ? STATUS_MEMBER_LOST : STATUS_POISON;
}

/*
 * Part of a unit is stored with the rest of it, as that was. A store through the cache would stay
 * there, readable but not durable, if the target were killed before it had flushed the line.
 */
static enum wire_status store_in_unit(struct served *served, uint64_t offset, const char *src,
				      size_t len)
{
	uint64_t start = round_down(offset, UNIT_BYTES);
	char unit[UNIT_BYTES];
	enum wire_status status = load(served, start, unit, sizeof(unit));

	if (status == STATUS_UNREADABLE && clear_under(served, offset, len))
		status = load(served, start, unit, sizeof(unit));
	if (status)
		return status == STATUS_UNREADABLE ? STATUS_POISON : status;
	memcpy(unit + (offset - start), src ? src : zeros, len);
	return store_units(served, start, unit, sizeof(unit));
}

static enum wire_status store(struct served *served, uint64_t offset, const char *src, size_t len)
{
	enum wire_status status = STATUS_OK;

	for (size_t done = 0, part; !status && done < len; done += part) {
		const char *from = src ? src + done : NULL;

		part = clip_to_unit(offset + done, len - done, UNIT_BYTES);
		if (part < UNIT_BYTES) {
			status = store_in_unit(served, offset + done, from, part);
		} else {
			part = round_down(len - done, UNIT_BYTES);
			status = store_units(served, offset + done, from, part);
		}
	}
	return status;
}

/*
 * A member is reserved when it is given a superblock, which comes before any write of a volume's.
 * So one that is only looked at stays as it was, and one that is wiped is free again. By then the
 * writer has also recorded what a loss of the member calls for.
 */
static enum wire_status follow_reservation(struct served *served, const struct wire_op *op,
					   const char *initiator)
{
	if (op->offset < RESERVATION_END && op->offset + op->len > RESERVATION_OFFSET) {
		served->reservation.initiator[0] = '\0';
	} else if (op->kind == OP_WRITE && op->offset < 2 * SUPERBLOCK_BYTES &&
		   memcmp(op->data, zeros, op->len) != 0) {
		memcpy(served->reservation.initiator, initiator, INITIATOR_BYTES);
		if (!clear_under(served, RESERVATION_OFFSET, RESERVATION_END - RESERVATION_OFFSET))
			return STATUS_POISON;
		if (!reservation_store(served->member, &served->reservation))
			return STATUS_MEMBER_LOST;
		served->was_lost = false;
	}
	return STATUS_OK;
}

enum wire_status served_store(struct served *served, const struct wire_op *op,
			      const char *initiator)
{
	enum wire_status status;

	served->unfenced = true;
	if (op->kind == OP_FLUSH) {
		pending_include(&served->pending, served->member, 0, served->member->bytes);
		return STATUS_OK;
	}
	status = follow_reservation(served, op, initiator);
	if (!status)
		status = store(served, op->offset, op->data, op->len);
	note_marks(served, op->offset, op->len);
	return status;
}

enum wire_status served_fence(struct served *served)
{
	/*
	 * The stores are durable before they are answered, or read, or the next writer is admitted.
	 */
	if (served->unfenced)
		pending_fence(&served->pending, FENCE_TARGET_STORED);
	served->unfenced = false;
	return served_is_lost(served) ? STATUS_MEMBER_LOST : STATUS_OK;
}

/*
 * A program that was killed on this host may have left stores in the CPU's cache, and a flush does
 * not say where. So bytes are written back as they are read, before anybody can rely on them.
 */
enum wire_status served_read(struct served *served, uint64_t offset, char *buf, size_t len)
{
	enum wire_status status = served_load(served, offset, buf, len);

	if (!status && served->member->flush) {
		(void)member_flush(served->member, offset, len, &served->pending);
		served->unfenced = true;
	}
	return served_fence(served) ? STATUS_MEMBER_LOST : status;
}

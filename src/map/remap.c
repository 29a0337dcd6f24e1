/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/remap.h"

#include <sys/mman.h>
#include <unistd.h>

#include "group/span.h"
#include "member/bounce.h"
#include "member/space.h"

/* A run of a view, and the block in it that matters most. */
struct run {
	const struct view *view;
	const struct group *group;
	char *addr;
	struct span span, focus;
};

static bool show_copy(const struct run *run, const struct roster *roster, struct span clean,
		      int *rc)
{
	for (unsigned i = 0; i < run->group->width; i++) {
		struct member *member =
			roster->holder[wrap(run->group, roster->nearest[run->view->node] + i)];

		if (!member || member->link || (clean.len && !is_usable(run->group, member, clean)))
			continue;
		*rc = member_map_at(member, run->addr, run->group->data_offset + run->span.offset,
				    run->span.len, run->view->writable);
		if (!*rc)
			return true;
	}
	return false;
}

/* A mapping past the end of a file gives SIGBUS, as the poison did. */
static void hide(char *addr, size_t len)
{
	int empty = memfd_create("pmraid-lost", MFD_CLOEXEC);

	if (empty < 0 ||
	    mmap(addr, len, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, empty, 0) == MAP_FAILED)
		mprotect(addr, len, PROT_NONE);
	if (empty >= 0)
		close(empty);
}

/*
 * Shows the start of a run, and sets its length to how much. A mirror's bad block may be in the
 * middle of a repair, and read as rubbish: where every copy has one, a load gets to choose, and
 * faults again while any repair is running.
 */
static int show_run(struct run *run, const struct roster *roster)
{
	const struct span any = { 0, 0 };
	uint64_t align = run->view->align;
	int rc = -EIO;

	if (!run->group->tolerance) {
		show_copy(run, roster, any, &rc);
		return rc;
	}
	while (!show_copy(run, roster, run->span, &rc) && rc == -EIO && run->span.len > align)
		run->span.len = round_up(run->span.len / 2, align);
	if (rc != -EIO || (run->focus.len && !atomic_load(&run->group->blocks_in_repair) &&
			   show_copy(run, roster, run->focus, &rc)))
		return rc;
	hide(run->addr, run->span.len);
	return 0;
}

/* The parts of a run that are not lost are shown; so the zeros in place of the others never are. */
static int show_around_lost(const struct pmraid *vol, struct run run, uint64_t offset,
			    const struct roster *roster)
{
	uint64_t end = offset + run.span.len;
	uint64_t align = run.view->align;
	int rc = 0;

	while (!rc && offset < end) {
		const struct range *lost = ranges_next(&vol->state.lost, offset);
		bool hidden = lost && round_down(lost->start, align) <= offset;
		uint64_t until = !lost	  ? end
				 : hidden ? round_up(lost->end, align)
					  : round_down(lost->start, align);

		run.span.len = min64(until, end) - offset;
		if (hidden)
			hide(run.addr, run.span.len);
		else
			rc = show_run(&run, roster);
		run.addr += run.span.len;
		run.span.offset += run.span.len;
		offset += run.span.len;
	}
	return rc;
}

/* The runs of one group as `roster` has it, or with both NULL, of every group as it is. */
static int show_runs(const struct pmraid *vol, const struct view *view, const struct group *group,
		     const struct roster *roster)
{
	uint64_t end = view_end(vol, view);

	for (uint64_t at = view->offset; at < end;) {
		struct place place = volume_place(vol, at);
		struct run run = { view,
				   place.group,
				   view->base + (at - view->offset),
				   { place.offset, min64(place.len, end - at) },
				   { 0, 0 } };
		int rc = 0;

		if (!group || group == place.group)
			rc = show_around_lost(vol, run, at,
					      roster ? roster : group_roster(place.group));
		if (rc && !group)
			return rc;
		if (rc) /* better a fault than a copy that is falling behind */
			mprotect(run.addr, run.span.len, PROT_NONE);
		at += run.span.len;
	}
	return 0;
}

/* Shows the best copy of just the aligned unit round a byte of the volume. */
static int show_unit(const struct pmraid *vol, const struct view *view, uint64_t offset)
{
	uint64_t start = round_down(offset, view->align);
	struct place place = volume_place(vol, start);
	struct run run = { view,
			   place.group,
			   view->base + (start - view->offset),
			   { place.offset, view->align },
			   { place.offset + (offset - start), 1 } };

	return show_around_lost(vol, run, start, group_roster(place.group));
}

static void show_units(const struct pmraid *vol, const struct view *view, struct range range)
{
	for (uint64_t at = max64(range.start, view->offset);
	     at < min64(range.end, view_end(vol, view));
	     at = round_down(at, view->align) + view->align)
		show_unit(vol, view, at);
}

/* The bytes of the volume from the start of a group's span, as far as they run together. */
static struct range first_piece(const struct pmraid *vol, const struct group *group,
				struct span span)
{
	uint64_t start = volume_offset(vol, group, span.offset);

	return (struct range){ start, start + min64(volume_place(vol, start).len, span.len) };
}

static void drop_piece(struct span *span, struct range piece)
{
	span->offset += piece.end - piece.start;
	span->len -= piece.end - piece.start;
}

char *views_showing(const struct pmraid *vol, const struct group *group, struct span span)
{
	while (span.len && !group->parities) {
		struct range piece = first_piece(vol, group, span);

		for (const struct view *view = views_first(); view; view = view->next) {
			uint64_t offset = view->offset;

			if (atomic_load(&view->vol) == vol && piece.start < offset + view->bytes &&
			    piece.end > offset)
				return view->base + (max64(piece.start, offset) - offset);
		}
		drop_piece(&span, piece);
	}
	return NULL;
}

/* Without another copy, a writing handle is about to record the bad blocks as lost. */
static void hide_bad_units(struct run run)
{
	struct member *member = group_roster(run.group)->holder[0];
	uint64_t align = run.view->align;

	for (uint64_t at = 0; member && at < run.span.len; at += align)
		if (!is_usable(run.group, member, (struct span){ run.span.offset + at, align }))
			hide(run.addr + at, align);
}

static void avoid_in_view(const struct pmraid *vol, const struct view *view, struct range piece)
{
	uint64_t start = max64(round_down(piece.start, view->align), view->offset);
	uint64_t end = min64(round_up(piece.end, view->align), view_end(vol, view));
	struct place place;
	struct run run;

	if (start >= end)
		return;
	place = volume_place(vol, start);
	run = (struct run){ .view = view,
			    .group = place.group,
			    .addr = view->base + (start - view->offset),
			    .span = { place.offset, end - start } };
	if (!place.group->tolerance) {
		if (vol->access == MEMBER_WRITE)
			hide_bad_units(run);
	} else if (show_around_lost(vol, run, start, group_roster(place.group))) {
		hide(run.addr, run.span.len); /* or the load would meet the poison for ever */
	}
}

void views_avoid(struct pmraid *vol, const struct group *group, struct span span)
{
	while (span.len && !group->parities) {
		struct range piece = first_piece(vol, group, span);

		for (const struct view *view = views_first(); view; view = view->next)
			if (atomic_load(&view->vol) == vol)
				avoid_in_view(vol, view, piece);
		drop_piece(&span, piece);
	}
}

static bool some_copy_reads(const struct place *place, bool *some_died)
{
	const struct roster *roster = group_roster(place->group);
	uint64_t offset = place->group->data_offset + round_down(place->offset, BLOCK_BYTES);
	char block[BLOCK_BYTES];
	bool reads = false;
	unsigned position;

	for_each_bit (position, roster->local) {
		struct member *member = roster->holder[position];

		if (!damage_touches(&member->damage, offset, BLOCK_BYTES) &&
		    !member_load(member, offset, block, sizeof(block)))
			member_note_fault(&(struct fault){ member, offset, member->align });
		reads |= !damage_touches(&member->damage, offset, BLOCK_BYTES);
		*some_died |= damage_is_fatal(&member->damage);
	}
	return reads;
}

/*
 * Return: whether some copy has no space for the page. `*mended` is then whether the view shows
 * another copy or, where no write can follow, the zeros that a hole holds.
 */
static bool lacks_room(const struct pmraid *vol, const struct view *view, uint64_t unit,
		       bool *mended)
{
	struct place place = volume_place(vol, unit);
	const struct roster *roster = group_roster(place.group);
	uint64_t offset = place.group->data_offset + place.offset;
	char *addr = view->base + (unit - view->offset);
	struct member *full = NULL, *other = NULL;
	unsigned position;

	for_each_bit (position, roster->local) {
		struct member *member = roster->holder[position];

		if (damage_touches(&member->damage, offset, view->align))
			continue;
		if (standin_next(member, offset) <= offset ||
		    member_make_room(member, offset, view->writable) == ROOM_LACKING)
			full = member;
		else if (!member_faults_at(member, offset))
			other = member;
	}
	if (!full)
		return false;
	if (other)
		*mended = !member_map_at(other, addr, offset, view->align, false);
	else
		*mended = vol->access != MEMBER_WRITE &&
			  mmap(addr, view->align, PROT_READ,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
	if (!*mended) /* for the service thread to announce, as a signal handler cannot */
		atomic_store(&full->damage.roomless, offset);
	return true;
}

static bool rescue_view(struct pmraid *vol, const struct view *view, uint64_t offset)
{
	struct place place = volume_place(vol, offset);
	uint64_t unit = round_down(offset, view->align);
	bool some_died = false;
	bool mended;

	if (ranges_overlap(&vol->state.lost, unit, unit + view->align))
		return false;
	if (lacks_room(vol, view, unit, &mended))
		return mended;
	if (!place.group->tolerance || !some_copy_reads(&place, &some_died))
		return false;
	if (some_died)
		show_runs(vol, view, place.group, group_roster(place.group));
	return !show_unit(vol, view, offset);
}

const struct view *views_find(const struct pmraid *vol, const void *address, uint64_t *offset)
{
	for (const struct view *view = views_first(); view; view = view->next) {
		if (!view_holds(view, vol, address, 1))
			continue;
		*offset = view->offset + ((uintptr_t)address - (uintptr_t)view->base);
		return *offset < vol->size ? view : NULL;
	}
	return NULL;
}

bool views_rescue(struct pmraid *vol, const void *address)
{
	uint64_t offset;
	const struct view *view = views_find(vol, address, &offset);

	return view && rescue_view(vol, view, offset);
}

int view_show(const struct pmraid *vol, const struct view *view)
{
	return show_runs(vol, view, NULL, NULL);
}

void views_follow(struct pmraid *vol, const struct group *group, const struct roster *next)
{
	const struct roster *roster = group_roster(group);
	bool some_change = false;
	bool some_stay = false;

	for (unsigned position = 0; roster && position < group->width; position++) {
		some_change |= roster->holder[position] != next->holder[position];
		some_stay |= next->holder[position] != NULL;
	}
	for (const struct view *view = views_first(); some_change && some_stay && view;
	     view = view->next)
		if (atomic_load(&view->vol) == vol)
			show_runs(vol, view, group, next);
}

void views_refresh(struct pmraid *vol, struct range range)
{
	for (const struct view *view = views_first(); view; view = view->next)
		if (atomic_load(&view->vol) == vol)
			show_units(vol, view, range);
}

bool views_are_writable(const struct pmraid *vol)
{
	for (const struct view *view = views_first(); view; view = view->next)
		if (atomic_load(&view->vol) == vol && view->writable)
			return true;
	return false;
}

/* SPDX-License-Identifier: BSD-3-Clause */
#include "accidents.h"

#include <string.h>

#include "writer.h"

#define ROW(title, traits, whom, how, ...)                                                         \
	{ .name = (title),                                                                         \
	  .needs = (traits),                                                                       \
	  .victim = (whom),                                                                        \
	  .flags = (how),                                                                          \
	  .inject = __VA_ARGS__ }

/* The columns are those of struct accident. */
const struct accident accidents[] = {
	ROW("failed", REDUNDANT, ANY_SLOT, KILLABLE, fail_slot, .repair = readd),
	ROW("deleted", REDUNDANT, LOCAL_SLOT, 0, delete_file, .repair = replace_with_new_file),
	ROW("cut at a page", REDUNDANT, LOCAL_SLOT, 0, cut_at_a_page,
	    .repair = replace_with_new_file),
	ROW("cut within a page", REDUNDANT, LOCAL_SLOT, UNMAP_FIRST, cut_within_a_page,
	    .repair = replace_with_new_file),
	ROW("overwritten", REDUNDANT, LOCAL_SLOT, UNMAP_FIRST | KILLABLE, overwrite,
	    .repair = replace_in_place),
	ROW("overwritten by another member", REDUNDANT | ALL_LOCAL, LOCAL_SLOT,
	    ALONE | UNMAP_FIRST | DUPLICATES, overwrite_with_another_member,
	    .repair = replace_with_new_file),
	ROW("old copy put back", REDUNDANT, LOCAL_SLOT, ALONE | UNMAP_FIRST, put_old_copy_back,
	    .repair = readd, .prepare = take_old_copy),
	ROW("old copy renamed back", REDUNDANT, LOCAL_SLOT, ALONE, rename_old_copy_back,
	    .repair = readd, .prepare = take_old_copy),
	ROW("copy of this epoch put back", REDUNDANT, LOCAL_SLOT, ALONE | UNMAP_FIRST | SLOW,
	    put_old_copy_back, .repair = readd, .prepare = take_copy_of_this_epoch),
	ROW("replacement lost too", REDUNDANT, LOCAL_SLOT, KILLABLE, fail_slot,
	    .repair = lose_the_first_replacement),
	ROW("spare takes over", REDUNDANT | ALL_LOCAL, LOCAL_SLOT, ALONE, cut_at_a_page,
	    .repair = leave_to_the_spare, .prepare = add_spare),
	ROW("spare lost", REDUNDANT, ANY_SLOT, ALONE | KILLABLE, lose_a_spare),

	ROW("absent at open", REDUNDANT, LOCAL_SLOT, CLOSED | COMMON, move_away,
	    .repair = move_back_and_readd),
	ROW("deleted while closed", REDUNDANT, LOCAL_SLOT, CLOSED, delete_file,
	    .repair = replace_with_new_file),
	ROW("overwritten while closed", REDUNDANT, LOCAL_SLOT, CLOSED, overwrite,
	    .repair = replace_in_place),
	ROW("old copy while closed", REDUNDANT, LOCAL_SLOT, CLOSED | ALONE, put_old_copy_back,
	    .repair = readd, .prepare = take_old_copy),
	ROW("copy of this epoch while closed", REDUNDANT, LOCAL_SLOT, CLOSED | ALONE | SLOW,
	    put_old_copy_back, .repair = readd, .prepare = take_copy_of_this_epoch),
	ROW("names swapped", ALL_LOCAL, LOCAL_SLOT, CLOSED | ALONE, swap_names),
	ROW("too many absent", SPREAD | ALL_LOCAL, LOCAL_SLOT, CLOSED | ALONE,
	    open_without_too_many),
	ROW("rescued with stale members", REDUNDANT | SPREAD | ALL_LOCAL, LOCAL_SLOT,
	    CLOSED | ALONE | RESYNC_FIRST, lose_one_too_many, .prepare = fail_the_redundancy),
	ROW("rescued with wiped members", ALL_LOCAL, LOCAL_SLOT, CLOSED | ALONE | RESYNC_FIRST,
	    wipe_too_many),

	ROW("poison", REDUNDANT | ALL_LOCAL, LOCAL_SLOT, ALONE | KILLABLE, poison_one_copy),
	ROW("poison in every copy", ALL_LOCAL | TILED, LOCAL_SLOT, ALONE, poison_every_copy),
	ROW("corrupt, then scrubbed", PROVABLE | NO_CHECKSUMS, EARLY_SLOT, ALONE | RESYNC_FIRST,
	    corrupt_and_scrub),
	ROW("corrupt, then replaced", PROVABLE | NO_CHECKSUMS, EARLY_SLOT, ALONE | RESYNC_FIRST,
	    corrupt_and_replace),
	ROW("corrupt, and the rest trusted", REDUNDANT | NO_CHECKSUMS, ANY_SLOT,
	    ALONE | RESYNC_FIRST, corrupt_and_trust_the_rest),
	ROW("checksum fails in a read", CHECKSUMS, LOCAL_SLOT, ALONE, corrupt_and_read),
	ROW("checksum fails in a rebuild", CHECKSUMS, EARLY_SLOT, ALONE, corrupt_and_replace),
	ROW("checksums fail under traffic", CHECKSUMS, LOCAL_SLOT, ALONE | UNMAP_FIRST | COMMON,
	    corrupt_under_traffic),
	ROW("superblock destroyed", 0, LOCAL_SLOT, ALONE | KILLABLE, destroy_a_superblock),
	ROW("file system full", FILLABLE, LOCAL_SLOT, ALONE | KILLABLE | UNMAP_FIRST | RESYNC_FIRST,
	    fill_the_file_system),

	ROW("poison under the map", MIRRORED | ALL_LOCAL, LOCAL_SLOT, ALONE | READ_ONLY_MAP,
	    poison_under_the_map),
	ROW("warning of poison", MIRRORED | ALL_LOCAL, LOCAL_SLOT, ALONE | READ_ONLY_MAP,
	    warn_of_poison),
	ROW("primary failed", MIRRORED | STORABLE, PRIMARY_SLOT, ALONE | KILLABLE | WRITABLE_MAP,
	    fail_slot, .repair = readd),
	ROW("primary cut", MIRRORED | STORABLE, PRIMARY_SLOT, ALONE | WRITABLE_MAP, cut_at_a_page,
	    .repair = replace_with_new_file),
	ROW("primary poisoned", MIRRORED | STORABLE | ALL_LOCAL, LOCAL_SLOT, ALONE | WRITABLE_MAP,
	    poison_the_primary),
	ROW("other copy failed", MIRRORED | STORABLE, OTHER_COPY, ALONE | KILLABLE | WRITABLE_MAP,
	    fail_slot, .repair = readd),
	ROW("mapped during the resync", MIRRORED | STORABLE, ANY_SLOT,
	    ALONE | KILLABLE | WRITABLE_MAP, map_during_the_resync),
	ROW("lost under a map of parity", PARITY | MAPPABLE, LOCAL_SLOT, READ_ONLY_MAP,
	    lose_under_the_map, .repair = replace_with_new_file),
	ROW("poison under a map of parity", PARITY | MAPPABLE, LOCAL_SLOT, ALONE | READ_ONLY_MAP,
	    poison_under_the_map),
	ROW("warning under a map of parity", PARITY | MAPPABLE, LOCAL_SLOT, ALONE | READ_ONLY_MAP,
	    warn_of_poison),

	ROW("replaced", 0, LOCAL_SLOT, ALONE | KILLABLE, replace_working_member),
	ROW("scrub", 0, ANY_SLOT, KILLABLE, scrub_meanwhile),
	ROW("scrub cancelled", 0, ANY_SLOT, ALONE | KILLABLE, cancel_a_scrub),
	ROW("spare removed", REDUNDANT, ANY_SLOT, ALONE | KILLABLE, add_and_remove_spare),
	ROW("backed up", 0, ANY_SLOT, KILLABLE, back_up),
	ROW("threads cancelled", 0, ANY_SLOT, KILLABLE, cancel_threads),
	ROW("handler displaced", 0, ANY_SLOT, KILLABLE, displace_the_handler),

	ROW("server killed", SOME_REMOTE, REMOTE_SLOT, COMMON, kill_server,
	    .repair = restart_server),
	ROW("server flaps", SOME_REMOTE, REMOTE_SLOT, 0, kill_server,
	    .repair = restart_server_twice),
	ROW("server down at open", SOME_REMOTE, REMOTE_SLOT, CLOSED, kill_server,
	    .repair = restart_server),
	ROW("server stalls", SOME_REMOTE, REMOTE_SLOT, ALONE, stall_server),
	ROW("server outlasts the timeout", SOME_REMOTE, REMOTE_SLOT,
	    ALONE | UNMAP_FIRST | RESYNC_FIRST | SLOW, outlast_the_timeout),
	ROW("server freezes and dies", SOME_REMOTE, REMOTE_SLOT, 0, freeze_and_kill_server,
	    .repair = restart_server),
	ROW("far file cut", OVER_RDMA, REMOTE_SLOT, ALONE, cut_far_file, .repair = renew_far_file),
	ROW("far file deleted", OVER_RDMA, REMOTE_SLOT, ALONE, delete_far_file,
	    .repair = renew_far_file),
	ROW("far file overwritten", OVER_RDMA, REMOTE_SLOT, ALONE, overwrite_far_file,
	    .repair = renew_far_file),
	ROW("taken over", OVER_RDMA, REMOTE_SLOT, ALONE | KILLABLE | UNMAP_FIRST | RESYNC_FIRST,
	    take_over_by_own_name),
	ROW("taken over and back", OVER_RDMA, REMOTE_SLOT,
	    ALONE | KILLABLE | UNMAP_FIRST | RESYNC_FIRST, take_over_and_back),

	ROW("made with an empty slot", REDUNDANT, LOCAL_SLOT, AT_CREATE, leave_empty,
	    .repair = replace_with_new_file),
	ROW("attached and detached", ONE_MIRROR, EARLY_SLOT, ALONE | KILLABLE, attach_and_detach),
	ROW("grown", ALL_LOCAL, LOCAL_SLOT, ALONE | KILLABLE | ENLARGES, grow_the_members),
	ROW("zone added", ALL_LOCAL, LOCAL_SLOT, ALONE | KILLABLE | ENLARGES | COSTLY, add_a_zone),
	ROW("renamed", 0, ANY_SLOT, KILLABLE, rename_volume),
	ROW("given a new UUID", 0, ANY_SLOT, ALONE | KILLABLE, give_new_uuid),
};
const unsigned accident_count = COUNT_OF(accidents);
_Static_assert(COUNT_OF(accidents) <= MOST_TABLE_ROWS, "a plan has room for each accident");

const struct accident *accident_named(const char *name)
{
	for (unsigned i = 0; i < accident_count; i++)
		if (!strcmp(accidents[i].name, name))
			return &accidents[i];
	fail_test("there is no accident called \"%s\"", name);
}

struct target pick_target(void)
{
	struct fixture fix = { .vol = writer.vol, .shape = shared->plan.shape->shape };
	uint64_t first_zone = zone_info(writer.vol, 0).size_bytes;
	uint64_t offset = (shared->hot[pick(HOT_SPOTS)] + pick(HOT_BYTES)) % first_zone;

	offset -= offset % PAGE_BYTES;
	return (struct target){ { offset, PAGE_BYTES },
				{ offset - offset % shared->row_bytes, shared->row_bytes },
				place_of(&fix, offset) };
}

uint64_t pick_offset(void)
{
	return least(pick_target().place.at, MEMBER_BYTES - PAGE_BYTES);
}

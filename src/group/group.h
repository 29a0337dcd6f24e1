/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A group protects its bytes over its members: plain (one member), mirror or parity.
 *
 *   position       a member's place in the group, from 0
 *   holder         the member that has a position's data
 *   joiner         a member that is being filled to become the holder; written, but never read
 *   row            one chunk from each member; on a plain group or a mirror, 64 KiB
 *   group offset   counts the bytes of data that the group holds
 *   member offset  counts from a member's data offset, and is the same row on every member
 *   column         an offset within a chunk
 *   primary        the copy of a mirror that counts where a map record stands
 *   cell           a place for one record in a member's write log; each row lock owns one
 *
 * Nothing in this folder sets a message or decides the membership. When a member faults, a call
 * notes the fault on that member, leaves the others consistent and returns false. The caller then
 * heals the member or fails it.
 *
 * A load or store on a member may raise SIGBUS, so it runs under the guard of media_run(). A
 * function that "needs a guard" leaves that to its caller, and may be cut short at any access.
 */
#ifndef GROUP_GROUP_H
#define GROUP_GROUP_H

#include "group/layout.h"
#include "group/locks.h"
#include "group/member_set.h"
#include "group/ops.h"
#include "group/piece.h"
#include "group/types.h"

/*
 * `number` counts the volume's groups. The group has no members until group_publish(). Destroy it
 * even after -ENOMEM.
 */
int group_init(struct group *group, const struct state *state, const struct zone_shape *zone,
	       unsigned number, unsigned first_slot, const struct kernel *kernel);
/*
 * Gives a group the length, width and slots of `model`, which is then fit only to be destroyed.
 * Nothing may be using the group. One that lengthens must have no member away, as its dirty map
 * starts afresh.
 */
void group_reshape(struct group *group, struct group *model);

void group_destroy(struct group *group);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Space for a member's pages on its file system. A page that has none raises the same SIGBUS as one
 * that is bad. None of this sets a message, unless it says so.
 */
#ifndef MEMBER_SPACE_H
#define MEMBER_SPACE_H

#include <errno.h>

#include "member/member.h"

/* Takes the error with either sign. */
static inline bool means_no_space(int error)
{
	return error == ENOSPC || error == -ENOSPC || error == EDQUOT || error == -EDQUOT;
}

/* The system's page size, and at least a block: the unit in which a member faults. */
uint64_t member_page_bytes(void);

/* member_allocate() for the metadata alone, and safe while it is being written. Sets a message. */
int member_allocate_metadata(struct member *member);

enum page_space {
	PAGE_NO_SPACE,	 /* the page has no space; if it cannot even be loaded, it is all zeros */
	PAGE_RESERVED,	 /* it has now, and a fault just before may have been for want of it */
	PAGE_OTHER_FAULT /* space is not what is wrong with it, if anything is */
};

/* Gets the space that a load from a page needs, or a store. Changes no byte. */
enum page_space member_reserve_page(struct member *member, uint64_t offset, bool to_store);

/* Maps DRAM with these bytes in the place of one page of a file. Return: 0 or -errno. */
int member_cover_page(struct member *member, uint64_t offset, const void *bytes);

/* Maps the file there again. Return: 0 or -errno. */
int member_uncover_page(struct member *member, uint64_t offset);

#endif

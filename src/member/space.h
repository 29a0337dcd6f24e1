/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Space for a member's pages on its file system. A page that has none raises the same SIGBUS as one
 * that is bad. None of this sets a message, unless it says so.
 */
#ifndef MEMBER_SPACE_H
#define MEMBER_SPACE_H

#include <errno.h>

#include "member/member.h"

/* Accepts the error with either sign. */
static inline bool means_no_space(int error)
{
	return error == ENOSPC || error == -ENOSPC || error == EDQUOT || error == -EDQUOT;
}

/* The largest unit in which any member faults: the system's page size, and at least a block. */
uint64_t member_page_bytes(void);

/* member_allocate() for the metadata alone, which may be in use meanwhile. Sets a message. */
int member_allocate_metadata(struct member *member);

enum page_space {
	PAGE_NO_SPACE,	 /* the page has none; if it cannot even be loaded, it is all zeros */
	PAGE_RESERVED,	 /* the page has space now, which may be what the last fault lacked */
	PAGE_OTHER_FAULT /* a lack of space is not what is wrong with the page, if anything is */
};

/* Gets the space that a load from a page needs, or that a store needs. Changes no byte. */
enum page_space member_reserve_page(struct member *member, uint64_t offset, bool to_store);

/* Maps DRAM with these bytes in the place of one page of a file. Return: 0 or -errno. */
int member_cover_page(struct member *member, uint64_t offset, const void *bytes);

/* Undoes member_cover_page(). Return: 0 or -errno. */
int member_uncover_page(struct member *member, uint64_t offset);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* Searches by name= and uuid=: which of the members that scan.c finds are the ones meant. */
#ifndef ASSEMBLE_SEARCH_H
#define ASSEMBLE_SEARCH_H

#include <uuid/uuid.h>

#include "assemble/scan.h"

/* Which of the members that a search finds are wanted. */
struct filter {
	const char *text; /* as the caller gave it */
	const char *name;
	bool by_uuid;
	uuid_t uuid;
	bool matched;
	size_t first, end; /* the candidates that matched, once their kin is being looked for */
};

bool names_a_search(const char *name);

/* Whether a name is like fstab's UUID=, which must not pass for an absent member. */
bool is_search_in_capitals(const char *name);

int parse_filter(const char *text, struct filter *filter);

/* Return: 1 if the member is wanted, 0 if not, or an error. */
int apply_filter(const struct scan *scan, struct filter *filter, const struct candidate *candidate);

/*
 * A name= or uuid= must match a member that the scan found, by its own search or from the other
 * names. Otherwise a search that finds nothing would leave the caller with a volume that it did not
 * mean. Whether all members are of one volume is for the caller to check, since a wipe takes
 * several. Return: 0, -EINVAL, or -ENOENT if the scan found no member at all.
 */
int check_search(const struct scan *scan, const char *text);

#endif

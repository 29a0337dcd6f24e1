/* SPDX-License-Identifier: BSD-3-Clause */
#include "assemble/search.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "meta/history.h"

#define KEY_BYTES 5 /* of "name=" and of "uuid=" */

bool names_a_search(const char *name)
{
	return !strncmp(name, "name=", KEY_BYTES) || !strncmp(name, "uuid=", KEY_BYTES);
}

int parse_filter(const char *text, struct filter *filter)
{
	*filter =
		(struct filter){ .text = text, .name = text + KEY_BYTES, .by_uuid = *text == 'u' };
	if (filter->by_uuid && uuid_parse(filter->name, filter->uuid))
		return refuse(-EINVAL, "'%s' is not a UUID; copy it from pmraid detail",
			      filter->name);
	if (!*filter->name)
		return refuse(-EINVAL, "name= needs the name of a volume after it");
	return 0;
}

static bool is_wanted(const struct filter *filter, const struct state *state)
{
	return filter->by_uuid ? same_uuid(state->uuid, filter->uuid)
			       : !strcmp(state->name, filter->name);
}

static int refuse_namesakes(const struct filter *filter, const struct state *other)
{
	char first[PMRAID_UUID_BYTES], second[PMRAID_UUID_BYTES];

	uuid_unparse_lower(filter->uuid, first);
	uuid_unparse_lower(other->uuid, second);
	return refuse(-ENOTUNIQ,
		      "more than one volume has %s; give uuid=%s or uuid=%s in its place",
		      filter->text, first, second);
}

/* The UUID alone would also find a clone that has been given another name. */
static bool is_kin(const struct scan *scan, const struct filter *filter,
		   const struct superblock *other)
{
	for (size_t i = filter->first; i < filter->end; i++) {
		const struct superblock *found = scan->at[i].superblock;

		if (found &&
		    (other->owner.spare ? same_uuid(found->state.uuid, other->state.uuid)
					: are_within_one_epoch(&found->state, &other->state)))
			return true;
	}
	return false;
}

int apply_filter(const struct scan *scan, struct filter *filter, const struct candidate *candidate)
{
	const struct state *state = candidate->superblock ? &candidate->superblock->state : NULL;

	if (!filter)
		return candidate->problem != -ENODATA;
	if (state && filter->end)
		return is_kin(scan, filter, candidate->superblock);
	if (!state || !is_wanted(filter, state))
		return 0;
	if (filter->matched && !same_uuid(state->uuid, filter->uuid))
		return refuse_namesakes(filter, state);
	uuid_copy(filter->uuid, state->uuid);
	filter->matched = true;
	return 1;
}

static int refuse_mismatch(const struct filter *filter, const struct candidate *other)
{
	const struct state *state = &other->superblock->state;
	char uuid[PMRAID_UUID_BYTES];

	uuid_unparse_lower(state->uuid, uuid);
	return refuse(-EINVAL,
		      "%.128s does not match %.512s, whose volume has %s%s and uuid=%s; correct "
		      "the one that is wrong",
		      filter->text, other->member->path, *state->name ? "name=" : "no name",
		      state->name, uuid);
}

int check_search(const struct scan *scan, const char *text)
{
	const struct candidate *other = NULL;
	struct filter filter;
	int rc = parse_filter(text, &filter);

	if (rc)
		return rc;
	for (const struct candidate *c = scan->at; c < scan->at + scan->count; c++) {
		if (c->superblock && is_wanted(&filter, &c->superblock->state))
			return 0;
		if (c->superblock && !other)
			other = c;
	}
	if (other)
		return refuse_mismatch(&filter, other);
	return refuse(-ENOENT, "no dax device or DAX mount holds a volume with %s%s%s", text,
		      *scan->passed_over ? " that can be read: " : "", scan->passed_over);
}

bool is_search_in_capitals(const char *name)
{
	return (!strncasecmp(name, "name=", KEY_BYTES) || !strncasecmp(name, "uuid=", KEY_BYTES)) &&
	       access(name, F_OK);
}

/* SPDX-License-Identifier: BSD-3-Clause */
#include "assemble/scan.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "assemble/search.h"
#include "meta/superblock_io.h"

int check_names(const char *const names[], size_t count)
{
	if (!names || !count)
		return refuse(-EINVAL, "no members were given; name them, or their directory");
	for (size_t i = 0; i < count; i++)
		if (!names[i] || !*names[i])
			return refuse(-EINVAL, "member %zu of the list has no name; give its path",
				      i + 1);
	return 0;
}

bool same_identity(const struct member_identity *a, const struct member_identity *b)
{
	return a->device == b->device && a->inode == b->inode && !strcmp(a->leaf, b->leaf);
}

int refuse_twice(const char *first, const char *second)
{
	if (!strcmp(first, second))
		return refuse(-EINVAL, "%s is named twice; name each member once", first);
	return refuse(-EINVAL, "%s and %s are the same member, named twice; name each member once",
		      first, second);
}

/* Whether an error says that there is no member there, as opposed to that looking failed. */
static bool means_absent(int rc)
{
	return rc == -ENOENT || rc == -ENXIO || rc == -ENODEV || rc == -ENODATA || rc == -EIO ||
	       rc == -EBADMSG;
}

static void keep_message(char message[ERROR_BYTES])
{
	if (!*message)
		(void)snprintf(message, ERROR_BYTES, "%s", pmraid_errormsg());
}

static void note_absence(struct scan *scan, bool unopened)
{
	if (unopened && !scan->unopened)
		scan->absence[0] = '\0';
	scan->unopened |= unopened;
	keep_message(scan->absence);
}

/*
 * Notes a denied access. It matters only if a slot is left empty, as the file may be a member that
 * has failed anyway.
 */
static bool is_denied(struct scan *scan, int rc)
{
	if (rc != -EACCES && rc != -EPERM)
		return false;
	keep_message(scan->denial);
	scan->denied = rc;
	return true;
}

static void candidate_close(struct candidate *candidate)
{
	member_close(candidate->member);
	free(candidate->superblock);
}

/*
 * For a file with no valid superblock, and keeps the message that says so. The search takes a load
 * for each 16 MiB of the file, so an open does without it.
 */
static int look_for_rescue_copy(struct scan *scan, struct candidate *candidate)
{
	int rc;

	if (!superblocks_are_vacant(candidate->member))
		return candidate->problem;
	scan->met_wiped = true;
	if (!scan->takes_wiped)
		return candidate->problem;
	rc = superblock_read_rescue_copy(candidate->member, &candidate->superblock);
	if (rc)
		return rc == -ENOMEM ? no_memory() : candidate->problem;
	candidate->wiped = true;
	candidate->problem = 0;
	return 0;
}

static int candidate_open(struct scan *scan, const char *path, enum member_access access,
			  struct candidate *candidate)
{
	int rc = member_open(path, access, &(struct connect_opts){ .timeout_ms = scan->timeout_ms },
			     &candidate->member);

	if (rc)
		return rc;
	candidate->member->kernel = scan->kernel;
	rc = superblock_read(candidate->member, &candidate->superblock);
	candidate->problem = rc < 0 ? rc : 0;
	if (rc == -ENODATA || rc == -EBADMSG)
		rc = look_for_rescue_copy(scan, candidate);
	if (!superblock_is_unknown(rc))
		return 0;
	member_close(candidate->member);
	return rc;
}

static int add_path(struct scan *scan, const char *path, bool named)
{
	struct candidate candidate = { .named = named };
	int rc = member_identify(path, &candidate.identity);

	for (size_t i = 0; !rc && i < scan->count; i++) {
		const struct candidate *other = &scan->at[i];

		if (!same_identity(&other->identity, &candidate.identity))
			continue;
		scan->repeats++;
		return named && other->named ? refuse_twice(other->member->path, path) : 0;
	}
	if (!rc && scan->count == MAX_CANDIDATES)
		return refuse(-EINVAL, "there are more than %d members to choose from; name fewer",
			      MAX_CANDIDATES);
	if (!rc)
		rc = candidate_open(scan, path, scan->access, &candidate);
	if (is_denied(scan, rc))
		return 0;
	if (!rc)
		scan->at[scan->count++] = candidate;
	if (candidate.problem == -ENOTSUP)
		keep_message(scan->unsupported);
	if (means_absent(rc) || means_absent(candidate.problem))
		note_absence(scan, rc != 0);
	return means_absent(rc) ? 0 : rc;
}

/* Looks first without a lock, since most of what a search finds belongs to others. */
static int add_if_wanted(struct scan *scan, const char *path, struct filter *filter)
{
	struct candidate peek = { 0 };
	int rc;

	if (!filter && member_glance(path) == GLANCE_MEMBER)
		return add_path(scan, path, false);
	rc = candidate_open(scan, path, MEMBER_INSPECT, &peek);
	if (is_denied(scan, rc))
		return 0;
	if (rc)
		return means_absent(rc) || rc == -EINVAL ? 0 : rc;
	if (peek.problem == -ENOTSUP)
		keep_message(scan->passed_over);
	rc = apply_filter(scan, filter, &peek);
	candidate_close(&peek);
	return rc > 0 ? add_path(scan, path, false) : rc;
}

static int add_list(struct scan *scan, const struct path_list *list, struct filter *filter)
{
	int rc = 0;

	for (size_t i = 0; !rc && i < list->count; i++)
		rc = add_if_wanted(scan, list->paths[i], filter);
	return rc;
}

static int add_directory(struct scan *scan, const char *directory)
{
	size_t before = scan->count + scan->repeats;
	struct path_list list;
	int rc = member_list_directory(directory, LEAST_SEARCHED_BYTES, &list);

	if (rc)
		return rc;
	rc = add_list(scan, &list, NULL);
	path_list_free(&list);
	if (!rc && scan->count + scan->repeats == before) {
		set_error("the directory %s holds no member of a volume", directory);
		note_absence(scan, true);
	}
	return rc;
}

static int add_search(struct scan *scan, const char *text)
{
	struct filter filter;
	struct path_list list;
	int rc = parse_filter(text, &filter);

	if (!rc)
		rc = member_list_system(LEAST_SEARCHED_BYTES, &list);
	if (rc)
		return rc;
	filter.first = scan->count;
	rc = add_list(scan, &list, &filter);
	/* A rename may have reached only some members before a crash cut it short. */
	filter.end = scan->count > filter.first ? scan->count : 0;
	if (!rc && filter.end)
		rc = add_list(scan, &list, &filter);
	for (size_t i = filter.first; i < scan->count; i++)
		scan->at[i].member->searched = true;
	path_list_free(&list);
	return rc;
}

static int add_name(struct scan *scan, const char *name)
{
	struct stat status;
	char *path;
	int rc;

	if (names_a_search(name))
		return add_search(scan, name);
	if (is_search_in_capitals(name))
		return refuse(-EINVAL,
			      "there is no file %.512s; write name= and uuid= in lower case", name);
	rc = member_resolve(name, &path);
	if (means_absent(rc)) {
		note_absence(scan, true);
		return 0;
	}
	if (rc)
		return rc;
	if (member_caps_of(path) & MEMBER_MAPPED && !stat(path, &status) && S_ISDIR(status.st_mode))
		rc = add_directory(scan, path);
	else
		rc = add_path(scan, path, true);
	free(path);
	return rc;
}

static int scan_names(const char *const names[], size_t count, enum member_access access,
		      bool takes_wiped, uint64_t timeout_ms, const struct kernel *kernel,
		      struct scan **scanned)
{
	struct scan *scan;
	int rc = check_names(names, count);

	if (rc)
		return rc;
	scan = malloc(sizeof(*scan));
	if (!scan)
		return no_memory();
	scan->kernel = kernel;
	scan->access = access;
	scan->timeout_ms = timeout_ms;
	scan->count = scan->repeats = 0;
	scan->denied = 0;
	scan->takes_wiped = takes_wiped;
	scan->unopened = scan->met_wiped = false;
	scan->absence[0] = scan->denial[0] = scan->unsupported[0] = '\0';
	scan->passed_over[0] = '\0';
	for (size_t i = 0; !rc && i < count; i++)
		rc = add_name(scan, names[i]);
	for (size_t i = 0; !rc && i < count; i++) {
		rc = names_a_search(names[i]) ? check_search(scan, names[i]) : 0;
		if (rc == -ENOENT) {
			note_absence(scan, true);
			rc = 0;
		}
	}
	if (rc)
		scan_free(scan);
	else
		*scanned = scan;
	return rc;
}

int scan_members(const char *const names[], size_t count, enum member_access access,
		 uint64_t timeout_ms, const struct kernel *kernel, struct scan **scanned)
{
	return scan_names(names, count, access, false, timeout_ms, kernel, scanned);
}

int scan_with_wiped(const char *const names[], size_t count, uint64_t timeout_ms,
		    const struct kernel *kernel, struct scan **scanned)
{
	return scan_names(names, count, MEMBER_WRITE, true, timeout_ms, kernel, scanned);
}

void scan_free(struct scan *scan)
{
	for (size_t i = 0; i < scan->count; i++)
		candidate_close(&scan->at[i]);
	free(scan);
}

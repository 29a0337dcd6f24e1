/* SPDX-License-Identifier: BSD-3-Clause */
/* The calls that take a member's name, and pass it to the backend that the name belongs to. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/path.h"
#include "member/backend.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LIST_BYTES 192
#define MOST_TIMEOUT_MS (UINT64_C(24) * 60 * 60 * 1000)

static bool has_uri_form(const char *name)
{
	const char *colon = strchr(name, ':');

	return colon && colon != name && !strncmp(colon, "://", strlen("://")) &&
	       name + strspn(name, LETTERS "0123456789+") == colon;
}

static unsigned count_schemes(const struct backend *backend)
{
	unsigned count = 0;

	while (count < MOST_SCHEMES && backend->schemes[count])
		count++;
	return count;
}

/*
 * Return: NULL for a URI that no backend has, and for a misspelt one such as QEMU's nbd:HOST:PORT,
 * which must not be made as a local file.
 */
static const struct member_ops *ops_for(const char *name)
{
	const struct backend *backend = member_backends;
	const char *colon = strchr(name, ':');
	bool uri = has_uri_form(name);
	bool misspelt = false;

	for (; backend->protocol; backend++) {
		for (unsigned i = 0; colon && i < count_schemes(backend); i++) {
			const char *scheme = backend->schemes[i];
			size_t len = strlen(scheme);

			if (uri && !strncmp(name, scheme, len) && name + len == colon)
				return backend->ops;
			misspelt |= !strncasecmp(name, scheme, len) &&
				    name + strspn(name, LETTERS "+") == colon;
		}
	}
	return uri || misspelt ? NULL : backend->ops;
}

/* Adds a word to a list of the form "a, b or c". */
static void add_to_list(char list[LIST_BYTES], const char *word, const char *suffix, bool is_last)
{
	size_t len = strlen(list);
	const char *joint = is_last ? " or " : ", ";

	(void)snprintf(list + len, LIST_BYTES - len, "%s%s%s", len ? joint : "", word, suffix);
}

static int refuse_uri(const char *name)
{
	char protocols[LIST_BYTES] = "", schemes[LIST_BYTES] = "";

	for (const struct backend *backend = member_backends; backend->protocol; backend++) {
		bool is_last = !backend[1].protocol;
		unsigned count = count_schemes(backend);

		add_to_list(protocols, backend->protocol, "", is_last);
		for (unsigned i = 0; i < count; i++)
			add_to_list(schemes, backend->schemes[i], "://", is_last && i + 1 == count);
	}
	return refuse(-ENOTSUP,
		      "%.768s is not an %s URI; a remote member starts with %s, and a file of such "
		      "a name with ./",
		      name, protocols, schemes);
}

unsigned member_caps_of(const char *name)
{
	const struct member_ops *ops = ops_for(name);

	return ops ? ops->caps : 0;
}

int member_resolve(const char *name, char **path)
{
	const struct member_ops *ops;

	if (!name || !name[0])
		return refuse(-EINVAL,
			      "a member's name is empty; name a file, a dax device or a namespace");
	ops = ops_for(name);
	if (ops && ops->resolve)
		return ops->resolve(name, path);
	if (strlen(name) >= PMRAID_PATH_BYTES)
		return path_error(ENAMETOOLONG, "use", name);
	if (!ops)
		return refuse_uri(name);
	*path = strdup(name);
	return *path ? 0 : no_memory();
}

/* No file has this device number. What does not fit in `leaf` is hashed. */
static void identify_by_spelling(const char *path, struct member_identity *identity)
{
	size_t len = strlen(path);
	size_t kept = min64(len, sizeof(identity->leaf) - 1);

	identity->device = (dev_t)-1;
	for (size_t i = 0; i < len - kept; i++)
		identity->inode = identity->inode * 31 + (unsigned char)path[i];
	memcpy(identity->leaf, path + len - kept, kept);
}

int member_identify(const char *path, struct member_identity *identity)
{
	const struct member_ops *ops = ops_for(path);

	memset(identity, 0, sizeof(*identity));
	if (ops && ops->identify)
		return ops->identify(path, identity);
	identify_by_spelling(path, identity);
	return 0;
}

bool member_is_at(const struct member *member, const struct member_identity *identity)
{
	struct member_identity own = { .device = member->device, .inode = member->inode };

	if (!member->ops->identify)
		identify_by_spelling(member->path, &own);
	return own.device == identity->device && own.inode == identity->inode &&
	       !strcmp(own.leaf, identity->leaf);
}

enum glance member_glance(const char *path)
{
	const struct member_ops *ops = ops_for(path);

	return ops && ops->glance ? ops->glance(path) : GLANCE_UNSURE;
}

int check_timeout(uint64_t *timeout_ms)
{
	if (*timeout_ms > MOST_TIMEOUT_MS)
		return refuse(-EINVAL,
			      "a timeout of %" PRIu64 " ms is more than a day; give a shorter one",
			      *timeout_ms);
	*timeout_ms = *timeout_ms ? *timeout_ms : DEFAULT_TIMEOUT_MS;
	return 0;
}

static int keep_or_close(int err, struct member *fresh, struct member **member)
{
	if (err)
		member_close(fresh);
	else
		*member = fresh;
	return err;
}

int member_open(const char *path, enum member_access access, const struct connect_opts *how,
		struct member **member)
{
	const struct member_ops *ops = ops_for(path);
	struct member *opened;

	if (!ops)
		return refuse_uri(path);
	opened = member_new(ops, path, access);
	return opened ? keep_or_close(ops->open(opened, how), opened, member) : no_memory();
}

int member_plan(const char *path, uint64_t bytes, struct member **member)
{
	const struct member_ops *ops = ops_for(path);
	struct member *planned;

	if (!ops || !ops->plan)
		return refuse(-ENOTSUP, "%.768s cannot be made from here; name one that exists",
			      path);
	planned = member_new(ops, path, MEMBER_WRITE);
	return planned ? keep_or_close(ops->plan(planned, bytes), planned, member) : no_memory();
}

int member_make(const char *path, uint64_t bytes, const struct member *like, struct member **member)
{
	struct member *made = NULL;
	int err = member_plan(path, bytes, &made);

	if (err)
		return err;
	err = member_check_space(&made, 1);
	if (!err)
		err = made->ops->make(made, bytes, like && like->ops == made->ops ? like : NULL);
	if (err)
		member_unmake(made);
	return keep_or_close(err, made, member);
}

uint64_t member_page_bytes(void)
{
	uint64_t bytes = BLOCK_BYTES;

	for (const struct backend *backend = member_backends;; backend++) {
		if (backend->ops->page_bytes)
			bytes = max64(bytes, backend->ops->page_bytes());
		if (!backend->protocol)
			return bytes;
	}
}

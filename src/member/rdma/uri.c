/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/rdma/uri.h"

#include <stdio.h>

#include "base/uri.h"
#include "member/reserve.h"

#define SCHEME "rdma://"

struct parameters {
	const char *key_file, *method, *initiator;
};

static int take_parameter(const char *text, char *pair, struct parameters *given)
{
	char *value = pair;
	const char *name = percent_decode(strsep(&value, "="));
	const char **place = !strcmp(name, "key-file")	  ? &given->key_file
			     : !strcmp(name, "method")	  ? &given->method
			     : !strcmp(name, "initiator") ? &given->initiator
							  : NULL;

	/* The value is left out, as it may be a key. */
	if (!place)
		return refuse(-EINVAL,
			      "%.*s has the unknown parameter '%.64s'; remove it, or use key-file, "
			      "method or initiator",
			      (int)min64(strcspn(text, "?"), 512), text, name);
	if (!value || !*value)
		return refuse(-EINVAL, "%.512s gives %s no value; write %s=VALUE", text, name,
			      name);
	if (*place)
		return refuse(-EINVAL, "%.512s gives %s twice; remove one", text, name);
	*place = percent_decode(value);
	return 0;
}

static int use_parameters(const char *text, const struct parameters *given, struct rdma_uri *uri)
{
	if (!given->key_file)
		return refuse(
			-EINVAL,
			"%.512s names no key; add %ckey-file=/PATH of a copy of the target's, in "
			"quotes for the shell",
			text, strchr(text, '?') ? '&' : '?');
	/* The value is left out, as it may be the key itself. */
	if (*given->key_file != '/')
		return refuse(-EINVAL,
			      "%.*s names its key by a relative path, which a later reconnection "
			      "might not find; give key-file a path that starts with /",
			      (int)min64(strcspn(text, "?"), 512), text);
	(void)snprintf(uri->key_file, sizeof(uri->key_file), "%s", given->key_file);
	uri->appliance = given->method && !strcmp(given->method, "appliance");
	if (given->method && !uri->appliance && strcmp(given->method, "general-purpose") != 0)
		return refuse(-EINVAL,
			      "%.512s has no such method; give general-purpose or appliance", text);
	if (!given->initiator)
		return initiator_of_host(uri->initiator);
	if (!initiator_is_valid(given->initiator))
		return refuse(
			-EINVAL,
			"%.512s has a bad initiator; give up to 63 letters, digits, dots, hyphens "
			"and underscores",
			text);
	(void)snprintf(uri->initiator, sizeof(uri->initiator), "%s", given->initiator);
	return 0;
}

int rdma_uri_parse(const char *text, struct rdma_uri *uri)
{
	const char *authority = text + strlen(SCHEME);
	const char *end = authority + strcspn(authority, "/?");
	const char *mark = end + (*end == '/');
	struct parameters given = { 0 };
	char query[PMRAID_PATH_BYTES];
	char *rest = query;
	int rc = 0;

	*uri = (struct rdma_uri){ 0 };
	if (strchr(text, '#') || strstr(text, "%00"))
		return refuse(-EINVAL,
			      "%.512s would be cut short at its # or %%00; write a # as %%23",
			      text);
	if (*mark && *mark != '?')
		return refuse(-EINVAL,
			      "%.512s has a path, but a target serves only one member; write "
			      "rdma://ADDRESS:PORT?key-file=/PATH",
			      text);
	(void)snprintf(query, sizeof(query), "%s", mark + (*mark == '?'));
	while (!rc && rest) {
		char *pair = strsep(&rest, "&");

		rc = *pair ? take_parameter(text, pair, &given) : 0;
	}
	if (!rc)
		rc = address_parse(authority, (size_t)(end - authority), text, &uri->address);
	return rc ? rc : use_parameters(text, &given, uri);
}

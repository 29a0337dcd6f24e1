/* SPDX-License-Identifier: BSD-3-Clause */
#include "request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/duration.h"
#include "failure.h"
#include "parameters.h"

/* A name that exists is taken whole, commas and all. */
static int split_names(struct request *request)
{
	char *text = request->text;
	const char *separators = strchr(text, ',') && access(text, F_OK) ? "," : "";

	while (text) {
		if (request->count == MAX_NAMES)
			return failure(SQLITE_CANTOPEN, "more than %d members are named",
				       MAX_NAMES);
		request->names[request->count++] = strsep(&text, separators);
	}
	return SQLITE_OK;
}

static int read_switch(struct request *request, const char *key, uint64_t flag)
{
	if (!parameter_is_switch(request->name, key))
		return failure(SQLITE_CANTOPEN, "%s=%s is neither on nor off; give 1 or 0", key,
			       sqlite3_uri_parameter(request->name, key));
	request->flags |= sqlite3_uri_boolean(request->name, key, 0) ? flag : 0;
	return SQLITE_OK;
}

int request_parse(struct request *request, const char *name)
{
	const char *timeout = sqlite3_uri_parameter(name, "timeout");
	int rc;

	*request = (struct request){ .name = name,
				     .text = strdup(name),
				     .takes_locks = !sqlite3_uri_boolean(name, "immutable", 0) &&
						    !sqlite3_uri_boolean(name, "nolock", 0) };
	parameters_report(name);
	rc = request->text ? split_names(request) : SQLITE_NOMEM;
	if (!rc)
		rc = read_switch(request, "degraded", PMRAID_OPEN_DEGRADED);
	if (!rc)
		rc = read_switch(request, "prefault", PMRAID_OPEN_PREFAULT);
	if (timeout && !duration_parse(timeout, &request->timeout_ms))
		rc = failure(SQLITE_CANTOPEN, "timeout=%s " DURATION_REFUSAL, timeout);
	return rc;
}

void request_free(struct request *request)
{
	free(request->text);
}

struct request *request_keep(const struct request *request)
{
	size_t bytes = strlen(request->name) + 1;
	struct request *kept = malloc(sizeof(*kept) + 2 * bytes);

	if (!kept)
		return NULL;
	*kept = *request;
	kept->text = memcpy(kept + 1, request->text, bytes);
	kept->name = memcpy(kept->text + bytes, request->name, bytes);
	for (size_t i = 0; i < request->count; i++)
		kept->names[i] = kept->text + (request->names[i] - request->text);
	return kept;
}

int request_open(const struct request *request, uint64_t flags, struct pmraid **vol)
{
	struct pmraid_open_opts opts = { .sz = sizeof(opts),
					 .flags = request->flags | flags,
					 .timeout_ms = request->timeout_ms };

	return pmraid_open(vol, request->names, request->count, &opts);
}

int request_refuse(int error)
{
	static const char flag[] = "PMRAID_OPEN_DEGRADED";
	const char *message = pmraid_errormsg(), *named = strstr(message, flag);

	if (named)
		return failure(SQLITE_CANTOPEN, "%.*sdegraded=1%s", (int)(named - message), message,
			       named + strlen(flag));
	if (error == -EBUSY)
		return unlogged_failure(SQLITE_BUSY, "%s", message);
	if (error == -ENOENT)
		return failure(SQLITE_CANTOPEN, "%s. For an ordinary database file, add ?vfs=unix",
			       pmraid_errormsg());
	return library_failure(error == -ENOMEM ? SQLITE_NOMEM : SQLITE_CANTOPEN);
}

/* SPDX-License-Identifier: BSD-3-Clause */
#include "waiting.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* An inspection takes no lock, so it can be misled by a writer that opens, writes or closes. */
#define INSPECTIONS 5

/* A server may take only one client, so the witness keeps no connection to a remote member. */
static struct request local_part(const struct request *request)
{
	struct request local = *request;

	local.count = 0;
	local.flags = 0;
	for (size_t i = 0; i < request->count; i++)
		if (request->names[i][0] == '/' || !strstr(request->names[i], "://"))
			local.names[local.count++] = request->names[i];
	return local;
}

/* Return: a slot whose member should be there and is not; else PMRAID_NO_SLOT. */
static unsigned find_absent(struct pmraid *vol)
{
	struct pmraid_member_info member = { .sz = sizeof(member) };

	for (unsigned slot = 0; !pmraid_member_get_info(vol, slot, &member); slot++)
		if (member.state == PMRAID_MEMBER_MISSING || member.state == PMRAID_MEMBER_STALE)
			return slot;
	return PMRAID_NO_SLOT;
}

/* A writer that does not answer is no error, as taking the volume checks everything again. */
static int open_witness(struct waiting *waiting)
{
	const struct request *request = &waiting->request;
	struct request local = local_part(request);
	bool needs_all = !(request->flags & PMRAID_OPEN_DEGRADED) && local.count == request->count;
	struct pmraid_info info = { .sz = sizeof(info) };
	unsigned absent = PMRAID_NO_SLOT;
	int rc = 0;

	for (unsigned tries = 0; tries < INSPECTIONS; tries++) {
		int asked;

		pmraid_close(waiting->witness);
		rc = request_open(&local, PMRAID_OPEN_INSPECT, &waiting->witness);
		if (rc)
			continue;
		asked = pmraid_get_info(waiting->witness, &info);
		waiting->page_bytes = info.page_bytes;
		absent = !asked && needs_all ? find_absent(waiting->witness) : PMRAID_NO_SLOT;
		if (asked == -ETIMEDOUT || (!asked && absent == PMRAID_NO_SLOT))
			break;
	}
	if (rc)
		return request_refuse(rc);
	if (absent == PMRAID_NO_SLOT)
		return SQLITE_OK;
	return failure(SQLITE_CANTOPEN,
		       "the member in slot %u is missing, or an old copy; name it, or go on "
		       "without it with degraded=1",
		       absent);
}

int waiting_start(const struct request *request, struct waiting **started)
{
	struct waiting *waiting = calloc(1, sizeof(*waiting));
	int rc;

	if (!waiting)
		return SQLITE_NOMEM;
	waiting->request = *request;
	rc = open_witness(waiting);
	if (rc) {
		pmraid_close(waiting->witness);
		free(waiting);
	} else {
		*started = waiting;
	}
	return rc;
}

static int check_not_swapped(const struct waiting *waiting)
{
	struct request local = local_part(&waiting->request);
	int rc = pmraid_match(waiting->witness, local.names, local.count);

	if (rc != -ENOENT)
		return rc ? request_refuse(rc) : SQLITE_OK;
	return failure(SQLITE_CANTOPEN,
		       "%s no longer leads to the volume that this connection was waiting for; "
		       "close it, and open one to what is there now",
		       waiting->request.name);
}

int waiting_try(struct waiting *waiting, bool *writable, struct shared_volume **shared)
{
	struct shared_volume *opened;
	int rc = shared_open(&waiting->request, writable, &opened);

	if (rc == SQLITE_BUSY) {
		/* A busy handler may try many times. */
		if (!waiting->logged)
			log_last_failure(rc);
		waiting->logged = true;
	}
	if (rc)
		return rc;
	rc = check_not_swapped(waiting);
	if (rc)
		shared_close(opened);
	else
		*shared = opened;
	return rc;
}

void waiting_end(struct waiting *waiting)
{
	if (!waiting)
		return;
	pmraid_close(waiting->witness);
	request_free(&waiting->request);
	free(waiting);
}

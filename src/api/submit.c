/* SPDX-License-Identifier: BSD-3-Clause */
#include "api/submit.h"

#include <errno.h>
#include <stdlib.h>

#include "assemble/scan.h"
#include "base/error.h"
#include "base/sized.h"
#include "control/control.h"
#include "volume/volume.h"

int submit(struct pmraid *vol, const struct request *request, union answer *answer)
{
	ENTER_LIBRARY();
	int rc = volume_check_handle(vol);

	if (rc)
		return rc;
	if (vol->client && (vol->flags & PMRAID_OPEN_CONTROL || !request_changes(request)))
		return control_call(vol->client, request, answer);
	return request_run(vol, request, answer);
}

int submit_question(struct pmraid *vol, enum call call, uint64_t number, void *out, size_t size,
		    const char *type)
{
	union answer answer;
	int rc = submit(vol, &(struct request){ .call = call, .number = number }, &answer);

	if (!rc && call == CALL_GET_INFO && vol->client)
		answer.info.in_use = answer.info.live = 1;
	return rc ? rc : sized_write(out, &answer, size, type);
}

int submit_change(struct pmraid *vol, enum call call, uint64_t number, unsigned flags)
{
	union answer answer;

	return submit(vol, &(struct request){ .call = call, .number = number, .flags = flags },
		      &answer);
}

int submit_with_path(struct pmraid *vol, enum call call, unsigned slot, const char *member,
		     unsigned flags)
{
	ENTER_LIBRARY();
	struct request request = { .call = call, .number = slot, .flags = flags };
	union answer answer;
	char *path;
	int rc = check_names(&member, 1);

	if (!rc)
		rc = member_resolve(member, &path);
	if (rc)
		return rc;
	if (strlen(path) < sizeof(request.path))
		memcpy(request.path, path, strlen(path) + 1);
	else
		rc = refuse(-ENAMETOOLONG, "a member's path is at most %d bytes",
			    PMRAID_PATH_BYTES - 1);
	free(path);
	return rc ? rc : submit(vol, &request, &answer);
}

/* SPDX-License-Identifier: BSD-3-Clause */
#include "api/submit.h"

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

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Most calls that describe or repair a volume also work on a handle whose writer is in another
 * process. So each is made into a request, which is run here or sent over the control socket.
 */
#ifndef API_SUBMIT_H
#define API_SUBMIT_H

#include "control/request.h"

int submit(struct pmraid *vol, const struct request *request, union answer *answer);

/* Submits a question, and copies the answer into the caller's struct, which `type` names. */
int submit_question(struct pmraid *vol, enum call call, uint64_t number, void *out, size_t size,
		    const char *type);

/* Submits a call that has no answer. */
int submit_change(struct pmraid *vol, enum call call, uint64_t number, unsigned flags);

/*
 * Submits a call that names a member. The name is resolved here, since the writer's process may
 * have another working directory.
 */
int submit_with_path(struct pmraid *vol, enum call call, unsigned slot, const char *member,
		     unsigned flags);

#endif

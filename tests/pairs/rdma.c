/* SPDX-License-Identifier: BSD-3-Clause */
/* A copy that a target serves from a thread of this process, over sockets and by either method. */
#include "../rdma/rig.h"
#include "trial.h"

static struct rig *rig;

static void start(struct trial *trial, struct path *uri, struct path *file)
{
	void *state = (void *)(rng_below(&trial->fix->rng, 2) ? "appliance" : "general-purpose");

	rig_setup(&state);
	rig = state;
	file_resize(rig->far->file.text, LONGER_BYTES);
	rig_serve(rig);
	*uri = rig->far->uri;
	*file = rig->far->file;
}

static void stop(void)
{
	void *state = rig;

	rig = NULL;
	if (state)
		assert_int_equal(rig_teardown(&state), 0);
}

struct path rdma_uri_elsewhere(void)
{
	return far_uri(rig->far, "elsewhere");
}

const struct transport rdma_transport = { start, stop };

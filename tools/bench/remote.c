// SPDX-License-Identifier: BSD-3-Clause
#include "remote.h"

#include "server.h"

/* Once both sides are connected, the files and the socket need no names. */
static int open_sides(const struct run *run, const struct trial *trial, struct server *server,
		      struct subject sides[SIDE_COUNT])
{
	struct subject_setup setup = trial_setup(run, trial);
	struct scratch scratch;
	int err;

	if (scratch_make(&scratch, run->machine.dir))
		return -1;
	setup.server = server;
	err = server_start(server, scratch.path, run->tcp);
	for (struct subject *s = sides; s <= sides + SIDE_PEER && !err; s++)
		err = s->ops->open(&s->state, scratch.path, &setup);
	server->dir = NULL;
	return scratch_remove(&scratch) ? -1 : err;
}

int remote_run(struct run *run, const struct trials *trials)
{
	struct subject sides[SIDE_COUNT] = { { .ops = &subject_mirror }, { .ops = &subject_nbd } };
	struct server server = { 0 };
	int err = open_sides(run, trials->list, &server, sides) ||
		  subject_mirror_describe(sides[SIDE_OURS].state, &run->volume) ||
		  subject_fill(&sides[SIDE_OURS], run->working_set_bytes) ||
		  subject_fill(&sides[SIDE_PEER], run->working_set_bytes);

	for (unsigned i = 0; i < trials->count && !err; i++)
		err = trial_run(run, &trials->list[i], sides);
	for (struct subject *s = sides; s < sides + SIDE_COUNT; s++)
		if (s->state)
			err |= s->ops->close(s->state);
	server_stop(&server);
	return err ? -1 : 0;
}

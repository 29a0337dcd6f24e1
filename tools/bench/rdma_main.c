/* SPDX-License-Identifier: BSD-3-Clause */
/* rdma-bench: a program of its own, so that pmraid-bench needs no verbs. */
#include <stdio.h>
#include <string.h>

#include "cli/message.h"
#include "rdma.h"
#include "runner.h"

#define ROUNDS 9
#define ROUND_REQUESTS 256
#define TURNS 4

static const struct rdma_case {
	const char *name;
	unsigned flags, batch, threads;
	bool bare; /* bare verbs take the mirror's place, to show what the fabric allows */
	bool against_singles; /* the peer is the same subject, given one write at a time */
	bool local_copy;      /* the bare loop keeps one */
	double target;
} cases[] = {
	{ "4 KiB write, to bare verbs", .threads = 1, .target = 0.8 },
	{ "to bare verbs and a local copy", .threads = 1, .local_copy = true },
	{ "batch of 16, to single writes", .batch = RDMA_BATCH, .threads = 1,
	  .against_singles = true, .target = 2 },
	{ "the same for bare verbs", .batch = RDMA_BATCH, .threads = 1, .bare = true,
	  .against_singles = true },
	{ "the same with a local copy", .batch = RDMA_BATCH, .threads = 1, .bare = true,
	  .against_singles = true, .local_copy = true },
	{ "atomic 4 KiB, to bare verbs", .flags = PMRAID_WRITE_ATOMIC, .threads = 1 },
	{ "4 threads, to 4 bare connections", .threads = RDMA_THREADS },
};

static int run_case(const struct rdma_case *c, const struct subject subjects[SIDE_COUNT])
{
	struct subject sides[SIDE_COUNT] = { subjects[c->bare ? SIDE_PEER : SIDE_OURS],
					     subjects[SIDE_PEER] };
	struct subject_ops singles = *sides[SIDE_OURS].ops;
	struct trial trial = { .workload = { .operation = OPERATION_WRITE,
					     .request_bytes = RDMA_BLOCK_BYTES,
					     .flags = c->flags,
					     .batch = c->batch,
					     .round_requests = ROUND_REQUESTS },
			       .working_set_bytes = RDMA_WORKING_SET_BYTES,
			       .threads = c->threads,
			       .turns = TURNS,
			       .target = c->target };

	rdma_bare_keep_a_copy(&subjects[SIDE_PEER], c->local_copy);
	singles.writev = NULL;
	if (c->against_singles)
		sides[SIDE_PEER] = (struct subject){ &singles, sides[SIDE_OURS].state };
	if (trial_run(&(struct run){ .rounds = ROUNDS }, &trial, sides))
		return -1;
	printf("%-33s %7.0f %7.0f %6.2f %5.2f to %5.2f %7.0f %7.0f", c->name,
	       trial_ns_per_request(&trial, SIDE_OURS) / 1000,
	       trial_ns_per_request(&trial, SIDE_PEER) / 1000, trial.ratio.median, trial.ratio.min,
	       trial.ratio.max, trial.sides[SIDE_OURS].p50_ns / 1000,
	       trial.sides[SIDE_PEER].p50_ns / 1000);
	if (c->target > 0)
		printf("  %.1f: %s", c->target, trial_met(&trial) ? "met" : "MISSED");
	printf("\n");
	return fflush(stdout);
}

int main(int argc, char *argv[])
{
	struct subject subjects[SIDE_COUNT] = { 0 };
	struct rdma_setup setup;
	int err;

	message_set_program("rdma-bench");
	if (argc != 6 ||
	    (strcmp(argv[1], "general-purpose") != 0 && strcmp(argv[1], "appliance") != 0)) {
		fprintf(stderr,
			"Usage: rdma-bench general-purpose|appliance ADDRESS DEVICE DEVICE "
			"DEVICE\n\n"
			"Times a mirror over RDMA against a bare verbs loop, with both ends at "
			"ADDRESS,\n"
			"which is this host's. The three devdax devices are OVERWRITTEN.\n");
		return 64;
	}
	setup = (struct rdma_setup){ argv[2], argv[3], argv[4], argv[5],
				     strcmp(argv[1], "appliance") == 0 };
	/* The bare responder is forked first: it could not use verbs that its parent has used. */
	err = rdma_open_bare(&subjects[SIDE_PEER], &setup) ||
	      rdma_open_mirror(&subjects[SIDE_OURS], &setup) ||
	      subject_fill(&subjects[SIDE_OURS], RDMA_WORKING_SET_BYTES) ||
	      subject_fill(&subjects[SIDE_PEER], RDMA_WORKING_SET_BYTES);
	if (!err)
		printf("%-33s %7s %7s %6s %14s %7s %7s  %s\n", argv[1], "us", "peer's", "ratio",
		       "by round", "p50 us", "peer's", "target");
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases) && !err; i++)
		err = run_case(&cases[i], subjects);
	for (struct subject *s = subjects; s < subjects + SIDE_COUNT; s++)
		if (s->state)
			err |= s->ops->close(s->state);
	return err != 0;
}

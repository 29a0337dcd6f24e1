// SPDX-License-Identifier: BSD-3-Clause
#include "victim.h"

#include <errno.h>
#include <libpmraid.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/message.h"
#include "workload.h"

/* The odds that this many random rows miss one of the 64 cells are below 1 in 100,000. */
#define WRITES_BEFORE_KILL 1024
/* One chunk of a row makes the largest parity record. */
#define PIECE_BYTES (64 * KIB)

struct writer {
	struct pmraid *vol;
	struct plan plan;
	size_t first, count; /* its own share of the plan's requests */
	size_t batch_extents;
};

static atomic_uint writes;

static _Noreturn void give_up(void)
{
	complain_library();
	_exit(1);
}

/* The largest atomic batches, without a pause: with more threads than lanes, each lane is held. */
static void *write_until_killed(void *arg)
{
	const struct writer *writer = arg;
	struct pmraid_iov batch[16];

	for (size_t next = 0;;) {
		for (size_t i = 0; i < writer->batch_extents; i++) {
			const struct request *request =
				&writer->plan.requests[writer->first + next++ % writer->count];

			batch[i] =
				(struct pmraid_iov){ request->offset, request->data, PIECE_BYTES };
		}
		if (pmraid_writev(writer->vol, batch, writer->batch_extents, PMRAID_WRITE_ATOMIC))
			give_up();
		atomic_fetch_add(&writes, (unsigned)writer->batch_extents);
	}
	return NULL;
}

static _Noreturn void be_victim(const char *const members[], size_t count, uint64_t seed)
{
	static const struct workload pieces = { .operation = OPERATION_WRITE,
						.request_bytes = PIECE_BYTES };
	struct pmraid_info info = { .sz = sizeof(info) };
	struct writer writers[VICTIM_THREADS], all;

	if (pmraid_open(&all.vol, members, count, NULL) || pmraid_get_info(all.vol, &info))
		give_up();
	plan_init(&all.plan, &pieces, info.size_bytes, seed);
	plan_shuffle(&all.plan);
	all.count = all.plan.count / VICTIM_THREADS;
	all.batch_extents = info.atomic_max_bytes / PIECE_BYTES;
	if (all.batch_extents > 16)
		all.batch_extents = 16;
	for (unsigned i = 0; i < VICTIM_THREADS; i++) {
		pthread_t thread;
		int err;

		all.first = i * all.count;
		writers[i] = all;
		err = pthread_create(&thread, NULL, write_until_killed, &writers[i]);
		if (err) {
			complain("cannot start a thread: %s; raise ulimit -u", strerror(err));
			_exit(1);
		}
	}
	while (atomic_load(&writes) < WRITES_BEFORE_KILL)
		usleep(1000);
	kill(getpid(), SIGKILL);
	_exit(1);
}

int victim_crash(const char *const members[], size_t count, uint64_t seed)
{
	pid_t child = fork();
	int status;

	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		be_victim(members, count, seed);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0) {
		complain("cannot run a writer: %s", strerror(errno));
		return -1;
	}
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
		return 0;
	complain("the writer ended before it could be killed");
	return -1;
}

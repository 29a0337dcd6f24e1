// SPDX-License-Identifier: BSD-3-Clause
#include "batch_dram.h"

#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"
#include "library.h"
#include "machine.h"
#include "workload.h"

#define SAMPLE_GAP_US 500

struct errand {
	struct pmraid *vol;
	struct pmraid_iov *writes;
	struct pmraid_read_iov *reads;
	size_t count;
	sem_t finished, may_leave;
	int err;
};

static void *run_errand(void *arg)
{
	struct errand *errand = arg;

	errand->err = library_checked(
		&library_linked, pmraid_writev(errand->vol, errand->writes, errand->count, 0) ||
					 pmraid_writev(errand->vol, errand->writes, errand->count,
						       PMRAID_WRITE_ATOMIC_EACH) ||
					 pmraid_readv(errand->vol, errand->reads, errand->count));
	sem_post(&errand->finished);
	while (sem_wait(&errand->may_leave))
		;
	return NULL;
}

/* Memory is sampled during the calls too, since a call could free what it took before it returns.
 */
static int watch_errand(struct errand *errand, uint64_t *bytes)
{
	uint64_t before, most;
	pthread_t thread;
	bool finished;
	int err;

	malloc_trim(0); /* or the library could reuse pages that are counted already */
	most = before = machine_anonymous_bytes();
	err = pthread_create(&thread, NULL, run_errand, errand);
	if (err) {
		complain("cannot start a thread: %s; raise ulimit -u", strerror(err));
		return -1;
	}
	do {
		uint64_t now;

		usleep(SAMPLE_GAP_US);
		finished = !sem_trywait(&errand->finished);
		now = machine_anonymous_bytes();
		most = now > most ? now : most;
	} while (!finished);
	sem_post(&errand->may_leave);
	pthread_join(thread, NULL);
	*bytes = most - before;
	return errand->err;
}

int batch_dram_measure(struct pmraid *vol, size_t count, size_t len, uint64_t *bytes)
{
	struct errand errand = { .vol = vol,
				 .writes = must_have(calloc(count, sizeof(*errand.writes))),
				 .reads = must_have(calloc(count, sizeof(*errand.reads))),
				 .count = count };
	const struct workload workload = { .operation = OPERATION_WRITE,
					   .request_bytes = len,
					   .round_requests = count };
	unsigned char *buffer = buffer_new(count * len);
	struct plan plan;
	int err;

	plan_start(&plan, &workload, pmraid_size(vol));
	plan_shuffle(&plan);
	for (size_t i = 0; i < count; i++) {
		const struct request *request = &plan.requests[i];

		errand.writes[i] = (struct pmraid_iov){ request->offset, request->data, len };
		errand.reads[i] =
			(struct pmraid_read_iov){ request->offset, buffer + i * len, len };
	}
	sem_init(&errand.finished, 0, 0);
	sem_init(&errand.may_leave, 0, 0);
	err = watch_errand(&errand, bytes);
	sem_destroy(&errand.finished);
	sem_destroy(&errand.may_leave);
	plan_free(&plan);
	free(buffer);
	free(errand.reads);
	free(errand.writes);
	return err;
}

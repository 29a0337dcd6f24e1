/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An application that knows which of its writes were acknowledged.
 *
 *   witness check JOURNAL MEMBER...  reads them all back
 *   witness write JOURNAL MEMBER...  does that, and then writes until SIGTERM or an error
 *
 * The writer prints each event, and now and then the volume's state. SIGUSR1 makes it print a mark.
 */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "journal.h"

#define STATUS_SUPERSEDED 3
#define CALLS_A_LINE 16
#define TICK_NS 50000000

static struct pmraid *vol;
static struct journal *journal;
static atomic_bool stopping;
static atomic_int failure;

static struct writer {
	pthread_t thread;
	struct rng rng;
	atomic_uint calls;
} writers[WRITERS];

static void *write_on(void *arg)
{
	struct writer *writer = arg;

	for (; !stopping; writer->calls++) {
		int rc = journal_write(journal, (unsigned)(writer - writers), vol, &writer->rng);

		if (rc) {
			printf("a write failed: %s\n", pmraid_errormsg());
			failure = rc;
			stopping = true;
		}
	}
	return NULL;
}

static void print_events(void)
{
	static struct pmraid_event event = { .sz = sizeof(event) };

	while (!pmraid_event_next(vol, &event))
		printf("event: %s\n", event.message);
}

static enum pmraid_state state_now(void)
{
	struct pmraid_info info = { .sz = sizeof(info) };

	if (pmraid_get_info(vol, &info))
		errx(1, "%s", pmraid_errormsg());
	return info.state;
}

/* A line says that, since the last mark, each thread has had writes acknowledged in that state. */
static void watch(const sigset_t *signals)
{
	static const char *const names[] = { [PMRAID_STATE_HEALTHY] = "healthy",
					     [PMRAID_STATE_DEGRADED] = "degraded",
					     [PMRAID_STATE_REBUILDING] = "rebuilding",
					     [PMRAID_STATE_FAILED] = "failed" };
	unsigned before[WRITERS] = { 0 }, marks = 0;
	enum pmraid_state last = state_now();

	while (!stopping) {
		int signo = sigtimedwait(signals, NULL, &(struct timespec){ .tv_nsec = TICK_NS });
		enum pmraid_state state = state_now();
		bool afresh = signo == SIGUSR1 || state != last, due = !afresh;

		marks += signo == SIGUSR1;
		print_events();
		for (unsigned i = 0; i < WRITERS; i++)
			due &= writers[i].calls - before[i] >= CALLS_A_LINE;
		if (due)
			printf("after mark %u: wrote while %s\n", marks, names[state]);
		for (unsigned i = 0; (due || afresh) && i < WRITERS; i++)
			before[i] = writers[i].calls;
		last = state;
		if (signo == SIGTERM)
			stopping = true;
	}
}

static void write_and_watch(const sigset_t *signals)
{
	if (journal_settle(journal, vol))
		errx(1, "%s", pmraid_errormsg());
	for (unsigned i = 0; i < WRITERS; i++) {
		writers[i].rng = rng_stream(i);
		if (pthread_create(&writers[i].thread, NULL, write_on, &writers[i]))
			errx(1, "no thread");
	}
	watch(signals);
	for (unsigned i = 0; i < WRITERS; i++)
		pthread_join(writers[i].thread, NULL);
	print_events();
}

int main(int argc, char *argv[])
{
	struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = PMRAID_OPEN_DEGRADED };
	bool writes = argc > 3 && strcmp(argv[1], "write") == 0;
	const char *timeout = getenv("WITNESS_TIMEOUT_MS");
	unsigned compared;
	sigset_t signals;

	if (argc < 4 || (!writes && strcmp(argv[1], "check") != 0))
		errx(64, "usage: witness write|check JOURNAL MEMBER...");
	(void)setvbuf(stdout, NULL, _IOLBF, 0);
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	journal = journal_open(argv[2]);
	opts.flags |= writes ? 0 : PMRAID_OPEN_READONLY;
	opts.timeout_ms = timeout ? strtoull(timeout, NULL, 10) : 60000;
	if (pmraid_open(&vol, (const char *const *)argv + 3, (size_t)argc - 3, &opts))
		errx(1, "%s", pmraid_errormsg());
	compared = journal_check(journal, vol);
	printf("%u blocks are as acknowledged\n", compared);
	if (writes)
		write_and_watch(&signals);
	else if (compared != WRITERS * BLOCKS_EACH)
		errx(1, "not every block was written");
	if (pmraid_close(vol) && !failure)
		errx(1, "%s", pmraid_errormsg());
	return failure == -ESTALE ? STATUS_SUPERSEDED : failure != 0;
}

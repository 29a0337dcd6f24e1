/* SPDX-License-Identifier: BSD-3-Clause */
#include "report.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "accidents.h"
#include "writes.h"

#define WRITES_SHOWN 4

/* Whether this thread is the one that recorded the finding. */
static _Thread_local bool found_first;

/* For the traced writes, which go on while a finding is reported. */
static pthread_mutex_t writes_mutex = PTHREAD_MUTEX_INITIALIZER;

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void nap_us(unsigned us)
{
	nanosleep(&(struct timespec){ us / 1000000, us % 1000000 * 1000L }, NULL);
}

void note(const char *format, ...)
{
	struct trace *trace = &shared->trace;
	char *line = trace->lines[trace->line_count++ % TRACE_LINES];
	int used = snprintf(line, sizeof(trace->lines[0]),
			    "%9.4f writer %u: ", (double)(now_ns() - trace->began_ns) / 1e9,
			    shared->writer_number);
	va_list args;

	va_start(args, format);
	(void)vsnprintf(line + used, sizeof(trace->lines[0]) - (size_t)used, format, args);
	va_end(args);
}

void note_write(const struct flight *flight)
{
	pthread_mutex_lock(&writes_mutex);
	for (unsigned i = 0; i < flight->count; i++)
		shared->trace.writes[shared->trace.write_count++ % TRACE_WRITES] =
			(struct traced_write){ flight->kind, flight->serial, shared->writer_number,
					       flight->extents[i] };
	pthread_mutex_unlock(&writes_mutex);
}

void note_writes_of(uint64_t offset)
{
	unsigned count, shown = 0;

	pthread_mutex_lock(&writes_mutex);
	count = shared->trace.write_count;
	for (unsigned back = 1; back <= least(count, TRACE_WRITES) && shown < WRITES_SHOWN;
	     back++) {
		const struct traced_write *write =
			&shared->trace.writes[(count - back) % TRACE_WRITES];

		if (!overlap(write->extent, (struct range){ offset, 1 }))
			continue;
		note("byte %" PRIu64 " was %s in write %u (%s, by writer %u) of %" PRIu64
		     " bytes at %" PRIu64,
		     offset, shown++ ? "before that" : "last", write->serial, write->kind->name,
		     write->writer_number, write->extent.len, write->extent.offset);
	}
	pthread_mutex_unlock(&writes_mutex);
}

void record_finding(enum finding finding, const char *format, ...)
{
	enum finding none = FOUND_NOTHING;
	va_list args;

	if (!atomic_compare_exchange_strong(&shared->finding, &none, finding))
		return;
	found_first = true;
	va_start(args, format);
	(void)vsnprintf(shared->message, sizeof(shared->message), format, args);
	va_end(args);
}

void end_writer(void)
{
	/* A thread that came second must not cut the first one's message short. */
	while (!found_first)
		nap_us(1000);
	_exit(1);
}

void check_call(int result, int expected, const char *call)
{
	if (result != expected)
		report(FOUND_WRONG_RESULT, "%s gave %d (%s), not %d; last message: %s", call,
		       result, strerror(-result), expected, pmraid_errormsg());
}

void print_trace(void)
{
	unsigned count = shared->trace.line_count;

	for (unsigned line = count - (unsigned)least(count, TRACE_LINES); line < count; line++)
		fprintf(stderr, "%s\n", shared->trace.lines[line % TRACE_LINES]);
}

void print_counts(void)
{
	const struct counts *counts = &shared->counts;
	const atomic_uint *at = counts->kills_at;

	printf("  %u kills: %u at open, %u in traffic, %u at an accident, %u in a repair, %u at "
	       "close; %u while degraded\n",
	       counts->kills, at[MOMENT_OPEN], at[MOMENT_TRAFFIC],
	       at[MOMENT_ACCIDENT] + at[MOMENT_AFTER_ACCIDENT],
	       at[MOMENT_REPAIR] + at[MOMENT_REBUILD], at[MOMENT_CLOSE],
	       counts->kills_while_degraded);
	printf("  %u writes cut short: %u atomic, %u left torn\n", counts->cut_writes,
	       counts->cut_atomic_writes, counts->torn_writes);
	printf("  %u reads: %u through the map, %u racing a write\n", counts->reads,
	       counts->map_reads, counts->racing_reads);
	if (has_traits(MIRRORED | STORABLE))
		printf("  %u maps revoked, %u resyncs of stores that were never persisted\n",
		       counts->revocations, counts->resyncs);
	printf("  %u slots repaired, %u scrubs, %u checks for leaks\n  writes:", counts->repairs,
	       counts->scrubs, counts->flat_checks);
	for (unsigned i = 0; i < write_kind_count; i++)
		if (counts->writes[i])
			printf(" %s %u;", write_kinds[i].name, counts->writes[i]);
	printf("\n  accidents:");
	for (unsigned i = 0; i < accident_count; i++)
		if (counts->accidents[i])
			printf(" %s %u;", accidents[i].name, counts->accidents[i]);
	printf("\n");
}

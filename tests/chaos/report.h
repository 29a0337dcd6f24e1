/* SPDX-License-Identifier: BSD-3-Clause */
/* The trace of a run, what it found, and its counts. */
#ifndef CHAOS_REPORT_H
#define CHAOS_REPORT_H

#include "shared.h"

/* The call must return @expected, or 0. Any of a writer's threads may use these. */
#define must_give(call, expected) check_call((call), (expected), #call)
#define must(call) check_call((call), 0, #call)

uint64_t now_ns(void);
void nap_us(unsigned us);

/* Adds a line to the trace. */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
void note_write(const struct flight *flight);
/* Adds the last few writes of a byte to the trace. */
void note_writes_of(uint64_t offset);

/* Records what was found, unless something was found before. */
void record_finding(enum finding finding, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* record_finding() in a writer, which then ends. */
#define report(...) (record_finding(__VA_ARGS__), end_writer())
_Noreturn void end_writer(void);
void check_call(int result, int expected, const char *call);

void print_trace(void);
void print_counts(void);

#endif

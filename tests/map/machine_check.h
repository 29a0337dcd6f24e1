/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns the SIGBUS of injected poison into the machine check that Linux would report. */
#ifndef MAP_MACHINE_CHECK_H
#define MAP_MACHINE_CHECK_H

#include <stdatomic.h>

#include "mapped.h"

#define PAGE_SHIFT 12
#define HUGE_SHIFT 21

/* The address and size that a fault on a poisoned page is reported with. */
extern struct poison_report {
	char *_Atomic address;
	atomic_short shift;
	atomic_uint count;
} report;

/* What reached the program. */
extern struct program_signals {
	sigjmp_buf back;
	volatile bool awaited;
	char *volatile address;
	volatile int code;
	atomic_uint warnings;
} program;

/* Installs the handler, creates the volume, and fills its first huge page. */
void start_reporting(struct fixture *fix, uint64_t flags);
/* With NULL, faults are left as they are. */
void report_at(const void *address, short shift);
bool load_reaches_the_program(const void *address);
/* An address in a member's own mapping. Call it before any map is made. */
char *in_member(const char *path, uint64_t at);
/* Sends an early warning of poison. A thread may queue any signal to itself. */
void warn_of(const void *address, short shift);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* Faults without the hardware: poison that raises a real SIGBUS, and an msync that goes wrong. */
#ifndef SUPPORT_INJECT_H
#define SUPPORT_INJECT_H

#include "fixture.h"

#define PAGE_BYTES (4 * KIB)

/* Makes a page of this process raise SIGBUS, until something else is mapped there. */
void poison_address(void *page, int protection);
/* Makes a page of a file raise SIGBUS in each mapping of it. The file keeps its bytes. */
void poison_mappings(const char *path, uint64_t offset);
/*
 * poison_mappings() that also scribbles on the page, so that a missed repair shows. No I/O may be
 * running.
 */
void poison_file(const char *path, uint64_t offset);
/* Puts random bytes in a page of a file, silently. */
void scribble(const char *path, uint64_t offset);
/* Counts the pages that still raise SIGBUS. */
unsigned poisoned_pages(void);

/* In main(): installs the program's handler, and has the library chain to it. */
void sigbus_setup(void);
/* In a test: puts the library's handler back, which cmocka replaces around each one. */
void sigbus_use_library(void);
/* Installs the handler of a program that keeps SIGBUS and calls pmraid_handle_sigbus(). */
void sigbus_use_own(void);
bool sigbus_is_own(void);
/* Has the program's handler answer the next fault in @page by mapping zeros there. */
void sigbus_expect(void *page);
/* Whether the fault of sigbus_expect() is still to come. */
bool sigbus_is_expected(void);
/* Whether a fault in @access reaches the program's handler, which then ends the call. */
bool access_faults(void (*access)(void *arg), void *arg);
/* Whether a load from @address reaches the program's handler. */
bool load_faults(const void *address);
/* The same for a store of one zero byte. */
bool store_faults(void *address);

/* Moves the fixture to where members need msync, which then does nothing, for speed. */
void msync_use(struct fixture *fix);
/* The next msync of this file fails, once: Linux reports a write-back error no more often. */
void msync_fail_once(const char *path);
/* The process is killed at the nth msync from now, counting from 1. */
void msync_kill_at(unsigned count);
/* The next msync on any thread but the main one calls this first. */
void msync_in_background_runs(void (*act)(void));

#endif

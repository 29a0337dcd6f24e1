/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the code that drives a storage engine, in C or C++, sees of the simulator.
 *
 * It reduces the engine's contents to a digest. After a crash it must find the last one that it
 * acknowledged, or one on the way to the next.
 */
#ifndef CRASH_ENGINES_ENGINE_H
#define CRASH_ENGINES_ENGINE_H

#include <libpmraid.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "rng.h"

/* One process's time with the volume. */
struct boot;

/* The boot's fields that are the engine's to use. */
struct brief {
	const void *script; /* the trial's */
	char members[16];   /* the names of those that are present, with commas between */
	bool degraded;
	bool crashes;	    /* a story sets this when it gets to its subject */
	bool goes_on;	    /* a recovery should change something, and acknowledge that */
	bool may_be_full;   /* the story fills the volume */
	const char *step;   /* what the engine is doing, for messages; it outlives the boot */
	struct pmraid *vol; /* the handle that the engine has opened */
	struct rng rng;
};

struct brief *boot_brief(struct boot *boot);

/* Notes that a promise is broken, unless one already is. */
void boot_fail(struct boot *boot, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool boot_is_well(const struct boot *boot);

/* A crash since the last acknowledgement may also have left these contents. */
void boot_allow(struct boot *boot, uint64_t digest);
/* The engine has said that these contents are durable. A story starts with this. */
void boot_acknowledge(struct boot *boot, uint64_t digest);
/* Judges what a recovery found, which must then stay. Return: boot_is_well(). */
bool boot_found(struct boot *boot, uint64_t digest);
/* Grows the open volume. Return: boot_is_well(). */
bool boot_grow(struct boot *boot);

/* The recorder has one thread at a time. An engine with more holds this lock for those calls. */
void boot_lock(void);
void boot_unlock(void);

/*
 * An engine's sources are compiled with these names for the library's calls. Each tells the boot
 * what the engine does, adds the trial's planted bug if it has one, and calls the library.
 */
__typeof__(pmraid_open) engine_open;
__typeof__(pmraid_close) engine_close;
__typeof__(pmraid_read) engine_read;
__typeof__(pmraid_readv) engine_readv;
__typeof__(pmraid_write) engine_write;
__typeof__(pmraid_writev) engine_writev;
__typeof__(pmraid_zero) engine_zero;

#ifdef __cplusplus
}
#endif

#endif

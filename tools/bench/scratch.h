/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A directory that lasts only while a subject makes and maps its files. From then on the files
 * have no names, and the kernel frees them however the process ends. Timing recovery needs the
 * names, so there it lasts as long as the volume.
 */
#ifndef BENCH_SCRATCH_H
#define BENCH_SCRATCH_H

#include <limits.h>
#include <signal.h>
#include <stdbool.h>

/* Holds the path of a scratch directory and a short file name. */
#define SCRATCH_FILE_PATH_BYTES (PATH_MAX + 32)

struct scratch {
	char path[PATH_MAX];
	sigset_t old_mask;
};

/* Holds signals back until scratch_remove(). Both return 0, or -1 after printing why. */
int scratch_make(struct scratch *scratch, const char *parent);
int scratch_remove(struct scratch *scratch);

/* Whether a signal that ends the program is being held back. */
bool scratch_interrupted(void);

#endif

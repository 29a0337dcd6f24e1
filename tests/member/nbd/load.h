/* SPDX-License-Identifier: BSD-3-Clause */
/* Threads that write to a fixture's volume, and to its model, until they are told to stop. */
#ifndef NBD_LOAD_H
#define NBD_LOAD_H

#include <pthread.h>
#include <stdatomic.h>

#include "fixture.h"

#define LOAD_THREADS 4

struct loader {
	struct load *load;
	pthread_t thread;
	struct rng rng;
	atomic_uint writes;
	atomic_bool failed;
	char message[PMRAID_MESSAGE_BYTES];
};

struct load {
	struct fixture *fix;
	uint64_t span_bytes, unit_bytes;
	unsigned started;
	atomic_bool stopping;
	struct loader loaders[LOAD_THREADS];
};

/* Cuts the volume's first @span_bytes into units, which are dealt to the threads in turn. */
void load_start(struct load *load, struct fixture *fix, uint64_t span_bytes, uint64_t unit_bytes);
/* Waits until each thread has made so many more writes. None may have failed. */
void load_await(struct load *load, unsigned writes);
/* Ends the threads, and checks that no write has failed. */
void load_stop(struct load *load);
/* Ends the threads, if there are any, and checks nothing. */
void load_halt(struct load *load);

#endif

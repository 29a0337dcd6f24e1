/* SPDX-License-Identifier: BSD-3-Clause */
/* Libraries that are loaded when they are first needed. */
#ifndef BASE_LIBRARY_H
#define BASE_LIBRARY_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct library_call {
	const char *name;
	void *pointer; /* to the function pointer that is to be set */
	bool optional; /* it is left NULL if the library is too old to have it */
};

struct library {
	const char *soname;
	const struct library_call *calls; /* which may be of the libraries that it needs */
	size_t count;
	pthread_mutex_t mutex;
	atomic_bool loaded;
};

/*
 * Return: NULL; or why it could not be loaded. That may pass, as for want of descriptors, so the
 * next call tries again.
 */
const char *library_load(struct library *library);

#endif

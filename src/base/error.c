/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/error.h"

#include <errno.h>
#include <libpmraid.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/bits.h"

/* So many threads at once can fail without an allocation. An unused buffer takes no memory. */
#define POOLED 512

static char pool[POOLED][ERROR_BYTES];
static atomic_bool is_taken[POOLED];
static char no_buffer[] = "the call failed, and there was no memory to say why";

/* The thread's buffer; NULL until it first needs one. */
static _Thread_local char *message STATIC_TLS;
static pthread_key_t at_thread_exit;
static bool has_key;

static void release_buffer(void *buffer)
{
	size_t index = ((uintptr_t)buffer - (uintptr_t)pool) / ERROR_BYTES;

	message = NULL;
	if (index < POOLED)
		atomic_store(&is_taken[index], false);
	else
		free(buffer);
}

/* The key is made early, as a thread can store to one of the first 32 without allocating. */
static __attribute__((constructor)) void make_key(void)
{
	has_key = !pthread_key_create(&at_thread_exit, release_buffer);
}

static char *take_buffer(void)
{
	char *buffer = NULL;

	for (size_t i = 0; i < POOLED && !buffer; i++)
		if (!atomic_load(&is_taken[i]) && !atomic_exchange(&is_taken[i], true))
			buffer = pool[i];
	if (!buffer)
		buffer = malloc(ERROR_BYTES);
	if (buffer && has_key)
		pthread_setspecific(at_thread_exit, buffer);
	return buffer ? buffer : no_buffer;
}

void set_error(const char *format, ...)
{
	char text[ERROR_BYTES];
	int saved = errno;
	va_list args;

	va_start(args, format);
	(void)vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (!message || message == no_buffer)
		message = take_buffer();
	if (message != no_buffer)
		memcpy(message, text, strlen(text) + 1);
	errno = saved;
}

const char *error_text_in(char buffer[ERROR_TEXT_BYTES], int code)
{
	return strerror_r(abs(code), buffer, ERROR_TEXT_BYTES);
}

const char *pmraid_errormsg(void)
{
	/* A caller may ask first, and read the string after a later failure. */
	if (!message)
		set_error("%s", "");
	return message;
}

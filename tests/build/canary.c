/* SPDX-License-Identifier: BSD-3-Clause */
/* One planted bug for each sanitizer, to show that the sanitizer is built in and works here. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static volatile int largest = INT_MAX;
static volatile size_t length = 8;
static volatile int sink;

static void overflow_the_heap(void)
{
	char *volatile bytes = calloc(1, length);

	if (bytes)
		sink = (unsigned char)bytes[length];
	free(bytes);
}

static void *store(void *arg)
{
	for (int i = 0; i < 100000; i++)
		sink = i;
	return arg;
}

static void race(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, store, NULL))
		return;
	store(NULL);
	pthread_join(thread, NULL);
}

int main(int argc, char *argv[])
{
	if (argc != 2)
		return 64;
	if (!strcmp(argv[1], "address"))
		overflow_the_heap();
	else if (!strcmp(argv[1], "undefined"))
		sink = largest + 1;
	else if (!strcmp(argv[1], "thread"))
		race();
	return 0;
}

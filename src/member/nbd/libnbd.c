/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/nbd/libnbd.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "base/bits.h"
#include "base/error.h"

#define SONAME "libnbd.so.0"

struct nbd_calls nbd;

static bool find(void *library, const char *name, void *pointer)
{
	void *found = dlsym(library, name);

	memcpy(pointer, &found, sizeof(found));
	return found;
}

static bool load(void)
{
	void *library = dlopen(SONAME, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
	const struct {
		const char *name;
		void *pointer;
	} calls[] = {
#define NBD_ENTRY(name) { "nbd_" #name, (void *)&nbd.name },
		NBD_CALLS(NBD_ENTRY)
#undef NBD_ENTRY
	};

	if (!library)
		return false;
	for (size_t i = 0; i < COUNT_OF(calls); i++)
		if (!find(library, calls[i].name, calls[i].pointer))
			return false;
	/* The program's next dlerror() must not report our miss. */
	if (!find(library, "nbd_set_tls_hostname", (void *)&nbd.set_tls_hostname))
		(void)dlerror();
	return true;
}

/* A failure to load may pass, as for want of descriptors, so the next call tries again. */
int libnbd_load(const char *uri)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	static atomic_bool loaded;
	const char *why = NULL;

	if (atomic_load(&loaded))
		return 0;
	pthread_mutex_lock(&mutex);
	if (atomic_load(&loaded) || load())
		atomic_store(&loaded, true);
	else
		why = dlerror();
	pthread_mutex_unlock(&mutex);
	if (atomic_load(&loaded))
		return 0;
	return refuse(-ENOTSUP, "%.512s is remote, and libnbd cannot be loaded (%s); install it",
		      uri, why ? why : "no reason given");
}

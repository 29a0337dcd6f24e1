/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/nbd.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>

#include "base/error.h"
#include "member/backing.h"

#define SONAME "libnbd.so.0"

struct nbd_calls nbd;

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

	for (size_t i = 0; library && i < COUNT_OF(calls); i++) {
		void *found = dlsym(library, calls[i].name);

		if (!found)
			return false;
		memcpy(calls[i].pointer, &found, sizeof(found));
	}
	return library;
}

/* A failure may pass, as for want of descriptors, so the next call tries again. */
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

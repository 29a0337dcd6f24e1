/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

static bool load(const struct library *library)
{
	void *handle = dlopen(library->soname, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);

	for (size_t i = 0; handle && i < library->count; i++) {
		void *found = dlsym(handle, library->calls[i].name);

		memcpy(library->calls[i].pointer, &found, sizeof(found));
		if (!found && !library->calls[i].optional)
			return false;
		if (!found)
			(void)dlerror(); /* the program's next dlerror() must not report our miss */
	}
	return handle;
}

const char *library_load(struct library *library)
{
	const char *why = NULL;

	if (atomic_load(&library->loaded))
		return NULL;
	pthread_mutex_lock(&library->mutex);
	if (atomic_load(&library->loaded) || load(library)) {
		atomic_store(&library->loaded, true);
	} else {
		why = dlerror();
		why = why ? why : "no reason given";
	}
	pthread_mutex_unlock(&library->mutex);
	return why;
}

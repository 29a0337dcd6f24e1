// SPDX-License-Identifier: BSD-3-Clause
#include "library.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"

#define REMEDY "name the libpmraid.so of another build"

#define LINK_CALL(name) .name = pmraid_##name,

const struct library library_linked = { LIBRARY_CALLS(LINK_CALL) LINK_CALL(readv)
						LIBRARY_MAP_CALLS(LINK_CALL) };

/* ISO C has no cast from dlsym()'s result to a function, so the address is copied to @call. */
static bool find_call(void *handle, const char *name, void *call)
{
	void *address = dlsym(handle, name);

	memcpy(call, &address, sizeof(address));
	return address != NULL;
}

#define FIND_CALL(name)                                                                            \
	if (!find_call(handle, "pmraid_" #name, &library->name))                                   \
		return "pmraid_" #name;

#define FIND_MAP_CALL(name)                                                                        \
	library->lacks_maps |= !find_call(handle, "pmraid_" #name, &library->name);

/* Return: the name of a call that is lacking, or NULL. */
static const char *find_calls(void *handle, struct library *library)
{
	LIBRARY_CALLS(FIND_CALL)
	find_call(handle, "pmraid_readv", &library->readv);
	library->lacks_maps = false;
	LIBRARY_MAP_CALLS(FIND_MAP_CALL)
	return NULL;
}

/*
 * The path is made absolute because a bare name would find the linked build by its soname. Calls
 * within the other build stay there, since libpmraid is linked with -Bsymbolic-functions.
 */
int library_load(struct library *library, const char *path)
{
	char absolute[PATH_MAX];
	const char *lacking;
	void *handle;

	if (!realpath(path, absolute)) {
		complain("--baseline: cannot use %s: %s; " REMEDY, path, strerror(errno));
		return -1;
	}
	handle = dlopen(absolute, RTLD_NOW | RTLD_LOCAL);
	if (!handle) {
		complain("--baseline: %s; " REMEDY, dlerror());
		return -1;
	}
	library->path = path;
	lacking = find_calls(handle, library);
	if (!lacking && library->write != library_linked.write)
		return 0;
	if (lacking)
		complain("--baseline: %s has no %s(); " REMEDY, path, lacking);
	else
		complain("--baseline: %s leads to the library that is being measured; " REMEDY
			 ", or a copy of this one",
			 path);
	dlclose(handle);
	return -1;
}

int library_checked(const struct library *library, int result)
{
	if (!result)
		return 0;
	if (library->path)
		complain("the baseline failed: %s", library->errormsg());
	else
		complain_library();
	return -1;
}

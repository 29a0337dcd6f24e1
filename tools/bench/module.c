/* SPDX-License-Identifier: BSD-3-Clause */
#include "module.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"

#define PLACE_IN_BUILD "/tools/bench/pmraid-bench"

char *module_dir(const char *plugin)
{
	char *self = realpath("/proc/self/exe", NULL), *dir;
	const char *slash = self ? strrchr(self, '/') : NULL;
	int top = self ? (int)strlen(self) - (int)strlen(PLACE_IN_BUILD) : -1, len;

	if (top >= 0 && !strcmp(self + top, PLACE_IN_BUILD))
		len = asprintf(&dir, "%.*s/plugins/%s", top, self, plugin);
	else if (slash && MODULE_DIR[0] != '/')
		len = asprintf(&dir, "%.*s/" MODULE_DIR, (int)(slash - self), self);
	else
		len = asprintf(&dir, "%s", MODULE_DIR);
	free(self);
	return must_have(len < 0 ? NULL : dir);
}

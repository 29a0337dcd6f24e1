/* SPDX-License-Identifier: BSD-3-Clause */
/* Choosing the kernel, or table of vector loops, that suits this CPU. */
#include <errno.h>
#include <stdio.h>
#include <strings.h>

#include "base/error.h"
#include "cpu/target.h"

#define NAMES_BYTES 128
#define SHOWN_BYTES 33

const struct kernel *const kernel_list[] = {
#ifdef __x86_64__
	&kernel_avx512_gfni, &kernel_avx512, &kernel_avx2_gfni, &kernel_avx2, &kernel_sse2,
#endif
	&kernel_portable,    NULL,
};

static int refuse_name(const char *name, const char *cause)
{
	char names[NAMES_BYTES] = "", shown[SHOWN_BYTES] = "";

	for (const struct kernel *const *each = kernel_list; *each; each++) {
		size_t used = strlen(names);

		if ((*each)->supported())
			(void)snprintf(names + used, sizeof(names) - used, "%s%s", used ? ", " : "",
				       (*each)->name);
	}
	/* The message may reach a terminal. */
	for (size_t i = 0; name[i] && i < sizeof(shown) - 1; i++)
		shown[i] = (char)(name[i] >= ' ' && name[i] <= '~' ? name[i] : '?');
	return refuse(-EINVAL, "PMRAID_KERNEL=%s: %s; unset it or use one of: %s", shown, cause,
		      names);
}

int kernel_select(const struct kernel **kernel)
{
	const char *name = secure_getenv("PMRAID_KERNEL");
	const struct kernel *const *each = kernel_list;

	persist_init();
	if (!name || !*name) {
		while (each[1] && !(*each)->supported())
			each++;
	} else {
		while (*each && strcasecmp(name, (*each)->name) != 0)
			each++;
		if (!*each)
			return refuse_name(name, "there is no such kernel");
		if (!(*each)->supported())
			return refuse_name(name, "this CPU lacks its instructions");
	}
	*kernel = *each;
	return 0;
}

/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/uri.h"

#include <ctype.h>
#include <stdlib.h>

char *percent_decode(char *text)
{
	char *to = text;

	for (const char *from = text; *from; to++) {
		if (*from == '%' && isxdigit((unsigned char)from[1]) &&
		    isxdigit((unsigned char)from[2])) {
			*to = (char)strtoul((char[]){ from[1], from[2], '\0' }, NULL, 16);
			from += 3;
		} else {
			*to = *from++;
		}
	}
	*to = '\0';
	return text;
}

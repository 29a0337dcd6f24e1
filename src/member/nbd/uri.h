/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What an NBD URI asks for. libnbd passes over the parts that it does not know, and some versions
 * accept any TLS server unless they happen to find a CA and a host name, so we judge the URI first.
 */
#ifndef MEMBER_NBD_URI_H
#define MEMBER_NBD_URI_H

#include <libpmraid.h>
#include <stdbool.h>

enum uri_parameter {
	URI_SOCKET,
	URI_CERTIFICATES,
	URI_PSK_FILE,
	URI_VERIFY_PEER,
	URI_HOSTNAME,
	URI_USERNAME,
	URI_PARAMETER_COUNT
};

struct uri {
	const char *text;
	bool tls, unix_socket;
	bool verify;				 /* the URI does not waive checking the server */
	const char *values[URI_PARAMETER_COUNT]; /* decoded; NULL if not given */
	char query[PMRAID_PATH_BYTES];		 /* holds the values */
	char directory[PMRAID_PATH_BYTES];	 /* holds the certificates' default */
};

/*
 * Refuses a URI of which some part would be ignored, or whose server could be anyone. Where it
 * names no certificates and needs them, they are looked for in libnbd's default directories. `text`
 * is from member_resolve(), and is kept. Return: 0 or -EINVAL.
 */
int uri_parse(const char *text, struct uri *uri);

/* Whether libnbd can read the files that it would otherwise go without. Return: 0 or -EACCES. */
int uri_check_certificates(const struct uri *uri);

#endif

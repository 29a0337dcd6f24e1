/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/nbd/uri.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/error.h"
#include "base/uri.h"

#define WAIVER "tls-verify-peer=false"
#define CA_FILE "ca-cert.pem"

static const char *const parameter_names[URI_PARAMETER_COUNT] = {
	[URI_SOCKET] = "socket",	 [URI_CERTIFICATES] = "tls-certificates",
	[URI_PSK_FILE] = "tls-psk-file", [URI_VERIFY_PEER] = "tls-verify-peer",
	[URI_HOSTNAME] = "tls-hostname", [URI_USERNAME] = "tls-username",
};

/* Return: the word's index, or `count` if it is not there. */
static size_t find_word(const char *word, const char *const words[], size_t count)
{
	size_t index = 0;

	while (index < count && strcasecmp(word, words[index]) != 0)
		index++;
	return index;
}

static int take_parameter(struct uri *uri, char *pair)
{
	char *value = pair;
	const char *name = percent_decode(strsep(&value, "="));
	size_t index = find_word(name, parameter_names, URI_PARAMETER_COUNT);

	if (index == URI_PARAMETER_COUNT)
		return refuse(-EINVAL,
			      "%.512s has the unknown parameter '%.64s'; remove it, or use socket, "
			      "tls-certificates, tls-psk-file, tls-verify-peer, tls-hostname or "
			      "tls-username",
			      uri->text, name);
	if (!value || !*value)
		return refuse(-EINVAL, "%.512s gives %s no value; write %s=VALUE", uri->text, name,
			      name);
	if (uri->values[index])
		return refuse(-EINVAL, "%.512s gives %s twice; remove one", uri->text, name);
	if (index != URI_SOCKET && !uri->tls)
		return refuse(
			-EINVAL,
			"%.512s has %s, but would not use TLS; start it with nbds in place of "
			"nbd, or remove that",
			uri->text, name);
	uri->values[index] = percent_decode(value);
	return 0;
}

/* As in libnbd, a semicolon separates parameters only after the last ampersand. */
static int parse_query(struct uri *uri)
{
	const char *mark = strchr(uri->text, '?');
	char *rest = uri->query;
	int rc = 0;

	(void)snprintf(uri->query, sizeof(uri->query), "%s", mark ? mark + 1 : "");
	while (!rc && rest) {
		char *pair = strsep(&rest, strchr(rest, '&') ? "&" : ";");

		rc = *pair ? take_parameter(uri, pair) : 0;
	}
	return rc;
}

static int check_authority(const struct uri *uri)
{
	const char *start = strstr(uri->text, "://") + strlen("://");
	const char *end = start + strcspn(start, "/?");
	const char *at = memchr(start, '@', (size_t)(end - start));
	const char *host = at ? at + 1 : start;
	size_t len = (size_t)(end - host);
	const char *colon = memrchr(host, ':', len);

	if (at && !uri->tls)
		return refuse(-EINVAL,
			      "%.512s names a user, but would not use TLS; start it with nbds in "
			      "place of nbd, or remove the user",
			      uri->text);
	if (at && uri->values[URI_USERNAME])
		return refuse(-EINVAL, "%.512s names its user twice; remove tls-username",
			      uri->text);
	if (uri->unix_socket && len &&
	    (len != strlen("localhost") || strncmp(host, "localhost", len) != 0))
		return refuse(-EINVAL,
			      "%.512s names a host, which a Unix socket does not have; write three "
			      "slashes, as in nbd+unix:///EXPORT?socket=PATH",
			      uri->text);
	/* libnbd would take port 0 for the default, and the C library would wrap a large one. */
	if (colon && end[-1] != ']' && isdigit((unsigned char)colon[1]) &&
	    strtoul(colon + 1, NULL, 10) - 1 >= UINT16_MAX)
		return refuse(-EINVAL, "%.512s has no such port; give one from 1 to 65535",
			      uri->text);
	return 0;
}

static int parse_waiver(struct uri *uri)
{
	static const char *const words[] = { "false", "true", "0", "1", "no", "yes", "off", "on" };
	const char *value = uri->values[URI_VERIFY_PEER];
	size_t index = value ? find_word(value, words, COUNT_OF(words)) : 1;

	uri->verify = index % 2;
	if (index < COUNT_OF(words))
		return 0;
	return refuse(-EINVAL, "%.512s gives tls-verify-peer as '%.64s'; write true or false",
		      uri->text, value);
}

/* Checks a file as libnbd does, with the real user's rights. Return: 0 or an errno. */
static int try_file(const char *directory, const char *name)
{
	char path[PATH_MAX];

	if (snprintf(path, sizeof(path), "%s/%s", directory, name) >= (int)sizeof(path))
		return ENAMETOOLONG;
	return access(path, R_OK) ? errno : 0;
}

static bool try_default(struct uri *uri, const char *parent, const char *child)
{
	int len = snprintf(uri->directory, sizeof(uri->directory), "%s/%s/libnbd", parent, child);

	if (len >= (int)sizeof(uri->directory) || try_file(uri->directory, CA_FILE))
		return false;
	uri->values[URI_CERTIFICATES] = uri->directory;
	return true;
}

static bool find_default_certificates(struct uri *uri)
{
	const char *home = secure_getenv("HOME");

	if (geteuid() && home)
		return try_default(uri, home, ".pki") || try_default(uri, home, ".config/pki");
	return try_default(uri, "/etc", "pki");
}

static int check_trust(struct uri *uri)
{
	char joint = strchr(uri->text, '?') ? '&' : '?';

	if (uri->values[URI_PSK_FILE] && uri->values[URI_CERTIFICATES])
		return refuse(-EINVAL,
			      "%.512s has both tls-psk-file and tls-certificates, and only the key "
			      "would be used; remove one",
			      uri->text);
	if (!uri->tls || !uri->verify || uri->values[URI_PSK_FILE])
		return 0;
	if (uri->unix_socket && !uri->values[URI_HOSTNAME])
		return refuse(-EINVAL,
			      "the server of %.512s cannot be verified: a Unix socket has no host "
			      "name to check a certificate against; use a shared key, with "
			      "&tls-psk-file=/PATH and no tls-certificates, or add &" WAIVER
			      " to accept any server on that socket",
			      uri->text);
	if (!uri->values[URI_CERTIFICATES] && !find_default_certificates(uri))
		return refuse(-EINVAL,
			      "the server of %.512s cannot be verified; add "
			      "%ctls-certificates=/DIRECTORY that holds its authority's " CA_FILE
			      ", or %ctls-psk-file=/PATH, or %c" WAIVER " to accept any server",
			      uri->text, joint, joint, joint);
	return 0;
}

int uri_parse(const char *text, struct uri *uri)
{
	int rc;

	*uri = (struct uri){ .text = text,
			     .tls = !strncmp(text, "nbds", strlen("nbds")),
			     .unix_socket = text[strcspn(text, "+:")] == '+' };
	if (strchr(text, '#') || strstr(text, "%00"))
		return refuse(-EINVAL,
			      "%.512s would be cut short at its # or %%00; write a # as %%23",
			      text);
	rc = parse_query(uri);
	if (!rc)
		rc = check_authority(uri);
	if (!rc)
		rc = parse_waiver(uri);
	return rc ? rc : check_trust(uri);
}

int uri_check_certificates(const struct uri *uri)
{
	static const char *const files[] = { CA_FILE, "ca-crl.pem", "client-cert.pem" };
	const char *directory = uri->values[URI_CERTIFICATES];

	for (size_t i = 0; directory && i < COUNT_OF(files); i++) {
		int error = try_file(directory, files[i]);

		/* Only the authority's certificate has to exist. */
		if (error && (error != ENOENT || !i))
			return refuse(-EACCES,
				      "%.400s cannot be used: %.300s/%s cannot be read (%s); give "
				      "tls-certificates a directory where it can",
				      uri->text, directory, files[i], error_text(error));
	}
	return 0;
}

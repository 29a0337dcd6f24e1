/* SPDX-License-Identifier: BSD-3-Clause */
#include "fabric/address.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

int address_parse(const char *text, size_t len, const char *whole, struct address *address)
{
	const char *colon = memrchr(text, ':', len);
	size_t host_len = colon ? (size_t)(colon - text) : 0;
	size_t port_len = len - host_len - 1;
	bool bracketed = host_len > 2 && text[0] == '[' && colon[-1] == ']';

	if (bracketed) {
		text++;
		host_len -= 2;
	}
	if (!host_len || host_len >= sizeof(address->host) ||
	    strcspn(text, bracketed ? "[]/@ " : "[]/@ :") < host_len)
		return refuse(-EINVAL,
			      "%.768s does not give ADDRESS:PORT; write it as in 192.0.2.1:7471 or "
			      "[2001:db8::1]:7471",
			      whole);
	if (!port_len || port_len >= sizeof(address->port) ||
	    strspn(colon + 1, "0123456789") < port_len ||
	    strtoul(colon + 1, NULL, 10) - 1 >= UINT16_MAX)
		return refuse(-EINVAL, "%.768s has no such port; give one from 1 to 65535", whole);
	*address = (struct address){ 0 };
	memcpy(address->host, text, host_len);
	memcpy(address->port, colon + 1, port_len);
	return 0;
}

int address_resolve(const struct address *address, struct addrinfo **list)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
	int error = getaddrinfo(address->host, address->port, &hints, list);

	if (!error)
		return 0;
	if (error == EAI_MEMORY)
		return no_memory();
	return refuse(error == EAI_SYSTEM && errno ? -errno : -ENXIO,
		      "the host %s cannot be looked up (%s); check its name, or give its address",
		      address->host, error == EAI_SYSTEM ? error_text(errno) : gai_strerror(error));
}

void address_describe(const struct sockaddr *address, char text[ADDRESS_TEXT_BYTES])
{
	socklen_t len = address->sa_family == AF_INET ? sizeof(struct sockaddr_in)
						      : sizeof(struct sockaddr_in6);

	if (getnameinfo(address, len, text, ADDRESS_TEXT_BYTES, NULL, 0, NI_NUMERICHOST))
		(void)snprintf(text, ADDRESS_TEXT_BYTES, "an unknown address");
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* ADDRESS:PORT, as both ends are given it. */
#ifndef FABRIC_ADDRESS_H
#define FABRIC_ADDRESS_H

#include <netdb.h>
#include <stdbool.h>
#include <sys/socket.h>

#define ADDRESS_TEXT_BYTES 80

struct address {
	char host[256];
	char port[sizeof("65535")];
};

/*
 * Takes "HOST:PORT" or "[IPV6]:PORT" from `len` bytes. `whole` is for messages. Return: 0 or
 * -EINVAL.
 */
int address_parse(const char *text, size_t len, const char *whole, struct address *address);

/* The caller frees the list with freeaddrinfo(). Return: 0, or -ENXIO with a message. */
int address_resolve(const struct address *address, struct addrinfo **list);

void address_describe(const struct sockaddr *address, char text[ADDRESS_TEXT_BYTES]);

#endif

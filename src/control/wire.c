/* SPDX-License-Identifier: BSD-3-Clause */
#include "control/wire.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define LARGEST_ERRNO 4095

_Static_assert(offsetof(struct packet, body) == sizeof(struct wire_header), "no padding");

socklen_t wire_address(uint64_t token, struct sockaddr_un *address)
{
	int len;

	/* The leading NUL makes the name abstract: nothing is left behind after a crash. */
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	len = snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "pmraid-%016" PRIx64,
		       token);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)len);
}

int wire_peer(int fd, struct ucred *peer)
{
	socklen_t len = sizeof(*peer);

	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &len) ? -errno : 0;
}

int wire_send(int fd, enum wire_type type, int result, const void *body, size_t bytes)
{
	struct wire_header header = { WIRE_MAGIC, WIRE_VERSION, (uint16_t)type, result, 0 };
	struct iovec parts[] = { { &header, sizeof(header) }, { (void *)body, 0 } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };

	while (bytes && !((const char *)body)[bytes - 1])
		bytes--;
	header.body_bytes = (uint32_t)bytes;
	parts[1].iov_len = bytes;
	return sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno : 0;
}

int wire_receive(int fd, struct packet *packet)
{
	const struct wire_header *header = &packet->header;
	ssize_t got;

	memset(packet, 0, sizeof(*packet));
	got = recv(fd, packet, sizeof(*packet), MSG_DONTWAIT | MSG_TRUNC);
	/*
	 * A peer that closed with packets unread causes one ECONNRESET, ahead of its last packets.
	 */
	if (got < 0 && errno == ECONNRESET)
		got = recv(fd, packet, sizeof(*packet), MSG_DONTWAIT | MSG_TRUNC);
	if (got < 0 && (errno == EAGAIN || errno == EINTR))
		return -EAGAIN;
	if (got <= 0)
		return -ENOTCONN;
	if ((size_t)got < sizeof(*header) || header->magic != WIRE_MAGIC)
		return -EPROTO;
	if (header->version != WIRE_VERSION)
		return -EPROTONOSUPPORT;
	if (header->body_bytes != (size_t)got - sizeof(*header) || header->result > 0 ||
	    header->result < -LARGEST_ERRNO)
		return -EPROTO;
	return 0;
}

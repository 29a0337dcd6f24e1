/* SPDX-License-Identifier: BSD-3-Clause */
#include "control/wire.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/descriptor.h"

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

/* Room for one descriptor. */
union rights {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

int wire_send(int fd, enum wire_type type, int result, const void *body, size_t bytes)
{
	return wire_send_descriptor(fd, type, result, body, bytes, -1);
}

int wire_send_descriptor(int fd, enum wire_type type, int result, const void *body, size_t bytes,
			 int passed)
{
	union rights rights = { .room = { 0 } };
	struct wire_header header = { WIRE_MAGIC, WIRE_VERSION, (uint16_t)type, result, 0 };
	struct iovec parts[] = { { &header, sizeof(header) }, { (void *)body, 0 } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };

	while (bytes && !((const char *)body)[bytes - 1])
		bytes--;
	header.body_bytes = (uint32_t)bytes;
	parts[1].iov_len = bytes;
	if (passed >= 0) {
		rights.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(passed)),
						  .cmsg_level = SOL_SOCKET,
						  .cmsg_type = SCM_RIGHTS };
		memcpy(rights.room + CMSG_LEN(0), &passed, sizeof(passed));
		message.msg_control = &rights;
		message.msg_controllen = sizeof(rights);
	}
	return sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno : 0;
}

static ssize_t receive(int fd, struct packet *packet, int *passed)
{
	union rights rights = { .room = { 0 } };
	struct iovec whole = { packet, sizeof(*packet) };
	struct msghdr message = { .msg_iov = &whole, .msg_iovlen = 1 };
	ssize_t got;

	/* Linux closes the descriptors for which there is no room. */
	if (passed && *passed < 0) {
		message.msg_control = &rights;
		message.msg_controllen = CMSG_LEN(sizeof(*passed));
	}
	got = recvmsg(fd, &message, MSG_DONTWAIT | MSG_TRUNC | MSG_CMSG_CLOEXEC);
	if (passed && got >= 0 && rights.header.cmsg_len == CMSG_LEN(sizeof(*passed)) &&
	    rights.header.cmsg_level == SOL_SOCKET && rights.header.cmsg_type == SCM_RIGHTS) {
		memcpy(passed, rights.room + CMSG_LEN(0), sizeof(*passed));
		*passed = fd_above_stdio(*passed);
	}
	return got;
}

int wire_receive(int fd, struct packet *packet)
{
	return wire_receive_descriptor(fd, packet, NULL);
}

int wire_receive_descriptor(int fd, struct packet *packet, int *passed)
{
	const struct wire_header *header = &packet->header;
	ssize_t got;

	memset(packet, 0, sizeof(*packet));
	got = receive(fd, packet, passed);
	/*
	 * A peer that closed with packets unread causes one ECONNRESET, ahead of its last packets.
	 */
	if (got < 0 && errno == ECONNRESET)
		got = receive(fd, packet, passed);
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

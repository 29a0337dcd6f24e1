/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * libnbd, loaded for the first remote member. It brings GnuTLS, libxml2 and ICU, which would cost
 * every program with only local volumes 5 MiB and double the time that a tool takes to start.
 */
#ifndef MEMBER_NBD_LIBNBD_H
#define MEMBER_NBD_LIBNBD_H

#include <libnbd.h>

#define NBD_CALLS(X)                                                                               \
	X(aio_connect_uri)                                                                         \
	X(aio_disconnect)                                                                          \
	X(aio_flush)                                                                               \
	X(aio_get_direction)                                                                       \
	X(aio_get_fd)                                                                              \
	X(aio_is_closed)                                                                           \
	X(aio_is_connecting)                                                                       \
	X(aio_is_dead)                                                                             \
	X(aio_is_ready)                                                                            \
	X(aio_notify_read)                                                                         \
	X(aio_notify_write)                                                                        \
	X(aio_pread)                                                                               \
	X(aio_pwrite)                                                                              \
	X(aio_zero)                                                                                \
	X(can_flush)                                                                               \
	X(can_fua)                                                                                 \
	X(can_multi_conn)                                                                          \
	X(can_zero)                                                                                \
	X(close)                                                                                   \
	X(create)                                                                                  \
	X(get_block_size)                                                                          \
	X(get_errno)                                                                               \
	X(get_error)                                                                               \
	X(get_size)                                                                                \
	X(is_read_only)                                                                            \
	X(poll)                                                                                    \
	X(set_request_structured_replies)                                                          \
	X(set_tls_certificates)                                                                    \
	X(set_tls_psk_file)                                                                        \
	X(set_tls_username)                                                                        \
	X(set_tls_verify_peer)                                                                     \
	X(set_uri_allow_local_file)

extern struct nbd_calls {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declarator */
#define NBD_POINTER(name) __typeof__(nbd_##name) *name;
	NBD_CALLS(NBD_POINTER)
#undef NBD_POINTER
	/* NULL in a libnbd that is too old to have it. */
	int (*set_tls_hostname)(struct nbd_handle *handle, const char *hostname);
} nbd;

/* Fills `nbd`, once. `uri` is for the message. Return: 0 or -ENOTSUP. */
int libnbd_load(const char *uri);

#endif

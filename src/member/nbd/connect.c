/* SPDX-License-Identifier: BSD-3-Clause */
/* Connecting to an NBD server, agreeing terms with it, and closing the connection. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/path.h"
#include "base/system.h"
#include "format/state.h"
#include "member/nbd/queue.h"
#include "member/nbd/uri.h"

#define SLICE_MS 50
#define LONGEST_GOODBYE_NS (1000 * MS_NS)
#define LONGEST_QUEUEING_NS (500 * MS_NS)
/* Longer requests gain nothing, and keep the requests of other threads waiting. */
#define LONGEST_REQUEST MIB
#define LONGEST_ZERO (16 * MIB)

/* libnbd's message, without the name of its function. */
static const char *libnbd_message(void)
{
	const char *message = nbd.get_error();
	const char *colon = message ? strstr(message, ": ") : NULL;

	if (colon && !strncmp(message, "nbd_", strlen("nbd_")))
		return colon + 2;
	return message ? message : "the server closed the connection";
}

/*
 * libnbd gives no errno when it cannot make a TCP socket or look up a name, so we try for a socket
 * ourselves. Return: what this process is short of, or 0.
 */
static int find_shortage(const char *why)
{
	int fd = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
	bool has_ipv6 = fd >= 0 || errno != EAFNOSUPPORT;

	if (!has_ipv6)
		fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return errno == ENOBUFS ? ENOMEM : errno;
	close(fd);
	/* No address was even tried, so another thread has freed a descriptor since. */
	return has_ipv6 && strstr(why, "could not connect") ? EMFILE : 0;
}

/*
 * Turns libnbd's failure to connect into an error and a message. Only a server that cannot be
 * reached is an absent member; a wrong key or URI is the caller's mistake. -EAGAIN is for the
 * answers of a server that has all the clients that it admits.
 */
static int explain(const struct member *member)
{
	const char *why = libnbd_message();
	int error = nbd.get_errno();
	bool hung_up =
		error == ECONNRESET || strstr(why, "disconnected") || strstr(why, "external event");
	bool of_keys = connection_of(member)->tls && error == ENOENT && !strstr(why, "connect:") &&
		       !strstr(why, "export");

	if (!error && (strstr(why, "could not connect") || strstr(why, "getaddrinfo")))
		error = find_shortage(why);
	if (error == ENOMEM || error == EMFILE || error == ENFILE)
		return path_error(error, "connect to", member->path);
	if (strstr(why, "requires TLS"))
		return refuse(-EACCES, "the server of %.512s requires TLS; use an nbds:// URI",
			      member->path);
	if (strstr(why, "getlogin"))
		return refuse(-EINVAL, "%.512s names no user for its key; write nbds://USER@HOST",
			      member->path);
	if (of_keys || strstr(why, "gnutls") || strstr(why, "TLS"))
		return refuse(-EACCES,
			      "no TLS session could be set up with %.512s (%s); check the keys or "
			      "certificates at both ends, or leave it out to go on without it",
			      member->path, why);
	if (error == EACCES || error == EPERM)
		return refuse(-EACCES, "%.512s may not be used (%s); check who its server admits",
			      member->path, why);
	/* libnbd also gives EINVAL for a hang-up before its first step. */
	if (error == EINVAL && !hung_up)
		return refuse(
			-EINVAL,
			"%.512s is not a URI that can be used (%s); write nbd://HOST:PORT/EXPORT "
			"or nbd+unix:///EXPORT?socket=PATH, with %%20 for a space and so on",
			member->path, why);
	if (strstr(why, "no export"))
		return refuse(-EAGAIN, "cannot reach %.512s (%s); nbdinfo --list shows the exports",
			      member->path, why);
	if (hung_up)
		return refuse(-EAGAIN,
			      "the server of %.512s hung up; check its log, and that no other "
			      "client holds it",
			      member->path);
	return refuse(-ENXIO, "cannot reach %.512s (%s); check that its NBD server is running",
		      member->path, why);
}

/* The TLS parameters are set apart from the URI too, as each libnbd knows only some of them. */
static bool configure(struct nbd_handle *handle, const struct uri *uri)
{
	int (*const setters[URI_PARAMETER_COUNT])(struct nbd_handle *, const char *) = {
		[URI_CERTIFICATES] = nbd.set_tls_certificates,
		[URI_PSK_FILE] = nbd.set_tls_psk_file,
		[URI_HOSTNAME] = nbd.set_tls_hostname,
		[URI_USERNAME] = nbd.set_tls_username,
	};

	for (unsigned i = 0; i < URI_PARAMETER_COUNT; i++)
		if (uri->values[i] && setters[i] && setters[i](handle, uri->values[i]))
			return false;
	/*
	 * Keys are local files. Allowing those is safe, as a URI only ever comes from the caller.
	 */
	if (nbd.set_uri_allow_local_file(handle, true) ||
	    nbd.set_tls_verify_peer(handle, uri->verify))
		return false;
	/*
	 * A structured reply to a read can leave bytes out, and libnbd then tells a completion
	 * callback that the read succeeded. A simple reply always has them all.
	 */
	return !nbd.set_request_structured_replies(handle, false);
}

static int shake_hands(const struct member *member, const struct uri *uri,
		       const struct connect_opts *how)
{
	struct nbd_handle *handle = connection_of(member)->handle;
	uint64_t deadline_ns = monotonic_ns() + connection_of(member)->timeout_ns;

	if (!configure(handle, uri) || nbd.aio_connect_uri(handle, member->path))
		return explain(member);
	while (nbd.aio_is_connecting(handle)) {
		if (monotonic_ns() > deadline_ns || (how->cancel && atomic_load(how->cancel)))
			return refuse(
				-ENXIO,
				"%.512s did not answer within %" PRIu64
				" ms; check its NBD server, and that no other client holds it",
				member->path, how->timeout_ms);
		if (nbd.poll(handle, SLICE_MS) < 0 && nbd.get_errno() != EINTR)
			return explain(member);
	}
	/* If the certificates went away meanwhile, libnbd may have verified nothing. */
	return nbd.aio_is_ready(handle) ? uri_check_certificates(uri) : explain(member);
}

static int connect_quietly(const struct member *member, const struct uri *uri,
			   const struct connect_opts *how)
{
	struct plugs plugs;
	sigset_t saved;
	int rc;

	plugs_insert(&plugs);
	sigpipe_hold(&saved);
	rc = shake_hands(member, uri, how);
	sigpipe_drop(&saved, rc != 0);
	plugs_remove(&plugs);
	return rc;
}

/* A tool that looks at the member for a moment must not keep a writer from a one-client server. */
static int connect_patiently(const struct member *member, const struct uri *uri,
			     const struct connect_opts *how)
{
	struct connection *conn = connection_of(member);
	uint64_t deadline_ns = monotonic_ns() + min64(conn->timeout_ns, LONGEST_QUEUEING_NS);

	for (;;) {
		int rc;

		conn->handle = nbd.create();
		if (!conn->handle)
			return no_memory();
		rc = connect_quietly(member, uri, how);
		if (!rc)
			return 0;
		nbd.close(conn->handle);
		conn->handle = NULL;
		if (rc != -EAGAIN || monotonic_ns() > deadline_ns)
			return rc == -EAGAIN ? -ENXIO : rc;
		(void)poll(NULL, 0, SLICE_MS);
	}
}

static size_t block_size(const struct connection *conn, int which, size_t otherwise)
{
	int64_t bytes = nbd.get_block_size(conn->handle, which);

	return bytes > 0 ? (size_t)bytes : otherwise;
}

static int agree_sizes(struct member *member)
{
	struct connection *conn = connection_of(member);
	int64_t size = nbd.get_size(conn->handle);
	size_t most = block_size(conn, LIBNBD_SIZE_MAXIMUM, LONGEST_ZERO);

	conn->least_bytes = block_size(conn, LIBNBD_SIZE_MINIMUM, 1);
	if (!is_power_of_two(conn->least_bytes) || conn->least_bytes > SUPERBLOCK_BYTES ||
	    most < conn->least_bytes)
		return refuse(-ENOTSUP,
			      "the server of %s asks for requests of %zu to %zu bytes; give it a "
			      "minimum that is a power of two up to 64 KiB",
			      member->path, conn->least_bytes, most);
	most = round_down(most, conn->least_bytes);
	conn->most_bytes = min64(most, LONGEST_REQUEST);
	conn->most_zero_bytes = nbd.can_zero(conn->handle) > 0 ? min64(most, LONGEST_ZERO) : 0;
	member->align = BLOCK_BYTES;
	member->bytes =
		round_down(size > 0 ? (uint64_t)size : 0, max64(BLOCK_BYTES, conn->least_bytes));
	if (!member->bytes)
		return refuse(-ENODATA, "%s holds only %" PRId64 " bytes; export more",
			      member->path, size);
	return 0;
}

static int agree_terms(struct member *member)
{
	struct connection *conn = connection_of(member);
	struct stat status;

	conn->socket = nbd.aio_get_fd(conn->handle);
	if (!fstat(conn->socket, &status))
		conn->socket_inode = status.st_ino;
	conn->fua = nbd.can_fua(conn->handle) > 0;
	conn->can_flush = nbd.can_flush(conn->handle) > 0;
	conn->multi_conn = nbd.can_multi_conn(conn->handle) > 0;
	/* NBD promises that a flush covers other connections only if the server has multi-conn. */
	if (!conn->multi_conn || !conn->can_flush)
		member->caps |= MEMBER_PARTIAL_FLUSH;
	if (member->access == MEMBER_WRITE && nbd.is_read_only(conn->handle))
		return refuse(-EROFS,
			      "%s is a read-only export; have its server export it for writing",
			      member->path);
	if (member->access == MEMBER_WRITE && !conn->fua && !conn->can_flush)
		return refuse(
			-ENOTSUP,
			"the server of %s has neither FUA nor flush, so no write could be made "
			"durable; use a server that has one",
			member->path);
	return agree_sizes(member);
}

/* A forked child closes only the descriptors: the rest may be in any state. */
static void disown_in_child(void *context)
{
	struct connection *conn = context;
	struct stat status;

	/* libnbd closes the socket when the connection dies, and the number may be in use again. */
	if (!fstat(conn->socket, &status) && S_ISSOCK(status.st_mode) &&
	    status.st_ino == conn->socket_inode)
		close(conn->socket);
	if (conn->wake_fd >= 0)
		close(conn->wake_fd);
	conn->socket = conn->wake_fd = -1;
}

static int open_uri(struct member *member, const struct uri *uri, const struct connect_opts *how)
{
	struct connection *conn = calloc(1, sizeof(*conn));
	int rc;

	if (!conn)
		return no_memory();
	conn->damage = &member->damage;
	conn->timeout_ns = how->timeout_ms * MS_NS;
	conn->tls = uri->tls;
	conn->socket = conn->wake_fd = -1;
	rc = fork_hook_add(&conn->fork_hook, disown_in_child, conn);
	if (rc) {
		free(conn);
		return rc;
	}
	member->backend_data = conn;
	member->persistence = PMRAID_PERSISTENCE_REMOTE;
	TAILQ_INIT(&conn->requests);
	TAILQ_INIT(&conn->sleepers);
	pthread_mutex_init(&conn->mutex, NULL);
	for (unsigned i = 0; i < EDGE_LOCKS; i++)
		pthread_mutex_init(&conn->edges[i], NULL);
	forks_pause();
	conn->wake_fd = make_eventfd(0);
	forks_resume();
	if (conn->wake_fd < 0)
		return conn->wake_fd;
	rc = connect_patiently(member, uri, how);
	return rc ? rc : agree_terms(member);
}

int connection_open(struct member *member, const struct connect_opts *how)
{
	struct uri uri;
	int rc = uri_parse(member->path, &uri);

	if (!rc)
		rc = uri_check_certificates(&uri);
	if (!rc)
		rc = libnbd_load(member->path);
	if (!rc && uri.values[URI_HOSTNAME] && !nbd.set_tls_hostname)
		rc = refuse(
			-ENOTSUP,
			"%.512s has tls-hostname, which this libnbd would ignore; remove it, or "
			"install libnbd 1.22 or later",
			member->path);
	return rc ? rc : open_uri(member, &uri, how);
}

void connection_close(struct member *member)
{
	struct connection *conn = connection_of(member);

	if (!conn || fork_hook_is_inherited(&conn->fork_hook))
		return;
	/* A server that admits one client has to see this one go before the next can come. */
	pthread_mutex_lock(&conn->mutex);
	queue_hang_up(conn, damage_is_fatal(conn->damage)
				    ? 0
				    : monotonic_ns() + min64(conn->timeout_ns, LONGEST_GOODBYE_NS));
	pthread_mutex_unlock(&conn->mutex);
	fork_hook_remove(&conn->fork_hook);
	for (unsigned i = 0; i < EDGE_LOCKS; i++)
		pthread_mutex_destroy(&conn->edges[i]);
	pthread_mutex_destroy(&conn->mutex);
	free(conn);
}

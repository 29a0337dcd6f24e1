// SPDX-License-Identifier: BSD-3-Clause
#include "server.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/message.h"
#include "scratch.h"

/* Where socket activation puts the listener. It spares us a race for a port, and a wait. */
#define ACTIVATION_FD 3
#define BACKLOG 16

static int listen_at(const void *address, socklen_t len)
{
	int fd = socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM, 0);

	if (fd >= 0 && !bind(fd, address, len) && !listen(fd, BACKLOG))
		return fd;
	complain("cannot make a socket for nbdkit: %s", strerror(errno));
	if (fd >= 0)
		close(fd);
	return -1;
}

static int listen_on_loopback(struct server *server)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t len = sizeof(address);
	int fd = listen_at(&address, len);

	if (fd >= 0 && getsockname(fd, (struct sockaddr *)&address, &len)) {
		complain("cannot tell the port of nbdkit's socket: %s", strerror(errno));
		close(fd);
		return -1;
	}
	(void)snprintf(server->uri_head, sizeof(server->uri_head), "nbd://127.0.0.1:%u/",
		       ntohs(address.sin_port));
	return fd;
}

static int listen_in_dir(struct server *server)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	char *at = stpcpy(server->uri_tail, "?socket=");

	if (snprintf(address.sun_path, sizeof(address.sun_path), "%s/socket", server->dir) >=
	    (int)sizeof(address.sun_path)) {
		complain("%s is too long a path for a socket; give a shorter --dir, or --tcp",
			 server->dir);
		return -1;
	}
	strcpy(server->uri_head, "nbd+unix:///");
	for (const unsigned char *c = (unsigned char *)address.sun_path; *c; c++)
		at += snprintf(at, sizeof("%00"),
			       *c == '/' || (isascii(*c) && isalnum(*c)) ? "%c" : "%%%02X", *c);
	return listen_at(&address, sizeof(address));
}

/* In the child. Returns only on failure, with errno set. */
static void become_nbdkit(const char *dir, int listener, pid_t parent)
{
	char exports[SCRATCH_FILE_PATH_BYTES], pid[16];
	sigset_t none;

	(void)snprintf(exports, sizeof(exports), "dir=%s", dir);
	(void)snprintf(pid, sizeof(pid), "%d", getpid());
	sigemptyset(&none);
	/* nbdkit's --exit-with-parent would wait for its clients, and is set too late. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent ||
	    pthread_sigmask(SIG_SETMASK, &none, NULL) || dup2(listener, ACTIVATION_FD) < 0 ||
	    setenv("LISTEN_FDS", "1", 1) || setenv("LISTEN_PID", pid, 1))
		return;
	execlp("nbdkit", "nbdkit", "file", exports, NULL);
}

/* Return: 0, or the errno of the failure. */
static int spawn(struct server *server, int listener)
{
	pid_t parent = getpid(), pid;
	int news[2], error = 0;

	if (pipe2(news, O_CLOEXEC))
		return errno;
	pid = fork();
	if (!pid) {
		become_nbdkit(server->dir, listener, parent);
		error = errno;
		_exit(write(news[1], &error, sizeof(error)) < 0 ? 126 : 127);
	}
	if (pid < 0)
		error = errno;
	else
		server->pid = pid;
	close(news[1]);
	if (!error && read(news[0], &error, sizeof(error)) < 0)
		error = errno;
	close(news[0]);
	return error;
}

int server_start(struct server *server, const char *dir, bool tcp)
{
	int listener, error;

	*server = (struct server){ .dir = dir };
	listener = tcp ? listen_on_loopback(server) : listen_in_dir(server);
	if (listener < 0)
		return -1;
	error = spawn(server, listener);
	close(listener);
	if (!error)
		return 0;
	complain("cannot run nbdkit: %s; --remote needs it in PATH, with its file plugin",
		 strerror(error));
	return -1;
}

void server_stop(struct server *server)
{
	if (server->pid && !kill(server->pid, SIGKILL))
		waitpid(server->pid, NULL, 0);
	server->pid = 0;
}

int export_file_make(struct export_file *file, const struct server *server, const char *name,
		     uint64_t bytes)
{
	char path[SCRATCH_FILE_PATH_BYTES];
	int error;

	(void)snprintf(path, sizeof(path), "%s/%s", server->dir, name);
	(void)snprintf(file->uri, sizeof(file->uri), "%s%s%s", server->uri_head, name,
		       server->uri_tail);
	file->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	error = file->fd < 0 ? errno : posix_fallocate(file->fd, 0, (off_t)bytes);
	if (!error)
		return 0;
	complain("cannot make %s: %s; choose another --dir, or a smaller --working-set", path,
		 strerror(error));
	if (file->fd >= 0)
		close(file->fd);
	return -1;
}

int far_file_read(const struct export_file *file, void *buf, size_t len, uint64_t offset)
{
	ssize_t got = pread(file->fd, buf, len, (off_t)offset);

	if (got == (ssize_t)len)
		return 0;
	complain("cannot read the file behind %s: %s", file->uri,
		 got < 0 ? strerror(errno) : "it is too short");
	return -1;
}

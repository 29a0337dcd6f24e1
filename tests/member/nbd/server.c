/* SPDX-License-Identifier: BSD-3-Clause */
#include "server.h"

#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process.h"

#define MOST_WORDS 32
#define NOT_RUN 127

unsigned wait_a_little(unsigned waited_ms)
{
	int nap_ms = waited_ms < 50 ? 1 : 10;

	(void)poll(NULL, 0, nap_ms);
	return (unsigned)nap_ms;
}

struct path format_text(const char *format, ...)
{
	struct path result;
	va_list args;
	int len;

	va_start(args, format);
	len = vsnprintf(result.text, sizeof(result.text), format, args);
	va_end(args);
	assert_in_range(len, 0, sizeof(result.text) - 1);
	return result;
}

static pid_t spawn(const char *dir, const char *command)
{
	struct path line = format_text("%s", command);
	char *words[MOST_WORDS + 1] = { 0 };
	pid_t parent = getpid(), child;
	char *rest = NULL;
	size_t count = 0;

	for (char *word = strtok_r(line.text, " ", &rest); word;
	     word = strtok_r(NULL, " ", &rest)) {
		assert_true(count < MOST_WORDS);
		words[count++] = word;
	}
	child = assert_sys(fork());
	if (child)
		return child;
	/* Unlike --exit-with-parent, PR_SET_PDEATHSIG also ends a stopped server. */
	if (count && !prctl(PR_SET_PDEATHSIG, SIGKILL) && getppid() == parent && !chdir(dir))
		execvp(words[0], words);
	_exit(NOT_RUN);
}

int run_command(const char *dir, const char *command)
{
	return child_wait(spawn(dir, command));
}

void server_init(struct server *server, const char *dir)
{
	assert_sys(mkdir(dir, 0700));
	*server = (struct server){
		.dir = format_text("%s", dir),
		.file = path_join(dir, "copy"),
		.uri = format_text("nbd+unix:///?socket=%s/socket", dir),
		.listen = format_text("--unix socket"),
	};
	file_resize(server->file.text, MEMBER_BYTES);
}

unsigned server_use_tcp(struct server *server)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t len = sizeof(address);
	unsigned port;
	int on = 1;

	/* As this socket never listens, nbdkit may bind beside it. */
	server->port_fd = assert_sys(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
	assert_sys(bind(server->port_fd, (struct sockaddr *)&address, len));
	assert_sys(setsockopt(server->port_fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
	assert_sys(getsockname(server->port_fd, (struct sockaddr *)&address, &len));
	port = ntohs(address.sin_port);
	server->uri = format_text("nbd://127.0.0.1:%u", port);
	server->listen = format_text("--ipaddr 127.0.0.1 --port %u", port);
	return port;
}

static bool is_listening(struct server *server, const char *command)
{
	struct path pid_file = path_join(server->dir.text, "pid");

	if (waitpid(server->pid, NULL, WNOHANG)) {
		server->pid = 0;
		fail_test("\"%s\" did not start; tools/install-deps test installs it", command);
	}
	return file_exists(pid_file.text) && file_size(pid_file.text);
}

void server_start_command(struct server *server, const char *command)
{
	assert_int_equal(server->pid, 0);
	server_set_trigger(server, "pid", false);
	server_set_trigger(server, "socket", false);
	server->pid = spawn(server->dir.text, command);
	wait_until(is_listening(server, command));
}

void server_start(struct server *server, const char *options)
{
	/* The cache filter keeps its blocks in TMPDIR. */
	struct path command = format_text(
		"env TMPDIR=. nbdkit --foreground --log=null --pidfile pid %s file copy %s",
		server->listen.text, options);

	server_start_command(server, command.text);
}

void server_kill(struct server *server)
{
	pid_t pid = server->pid;

	if (!pid)
		return;
	server->pid = 0;
	assert_sys(kill(pid, SIGKILL));
	(void)child_wait(pid);
}

void server_freeze(const struct server *server)
{
	int status;

	assert_true(server->pid > 0);
	assert_sys(kill(server->pid, SIGSTOP));
	assert_sys(waitpid(server->pid, &status, WUNTRACED));
	assert_true(WIFSTOPPED(status));
}

void server_thaw(const struct server *server)
{
	assert_true(server->pid > 0);
	assert_sys(kill(server->pid, SIGCONT));
}

void server_pause(const struct server *server, bool paused)
{
	char order = paused ? 'p' : 'r';
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = assert_sys(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));

	assert_in_range(snprintf(address.sun_path, sizeof(address.sun_path), "%s/control",
				 server->dir.text),
			1, sizeof(address.sun_path) - 1);
	assert_sys(connect(fd, (struct sockaddr *)&address, sizeof(address)));
	assert_int_equal(write(fd, &order, 1), 1);
	assert_int_equal(read(fd, &order, 1), 1);
	close(fd);
}

void server_set_trigger(const struct server *server, const char *name, bool set)
{
	struct path path = path_join(server->dir.text, name);

	if (set)
		file_resize(path.text, 0);
	else
		unlink(path.text);
}

void server_free(struct server *server)
{
	server_kill(server);
	if (server->port_fd)
		close(server->port_fd);
}

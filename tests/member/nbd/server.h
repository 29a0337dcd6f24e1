/* SPDX-License-Identifier: BSD-3-Clause */
/* A stock NBD server that exports one file, and dies with the test. */
#ifndef NBD_SERVER_H
#define NBD_SERVER_H

#include <sys/types.h>

#include "fixture.h"

#define PATIENCE_MS 60000

/* Options of nbdkit. */
#define PLAIN ""
#define LOGGED "--filter=log logfile=log "
#define PAUSABLE "--filter=pause pause-control=control "
/* The command fails while the trigger "broken" is set. */
#define FAILING(command, error)                                                                    \
	"--filter=error error=" error " error-" command "-rate=100% error-" command "-file="       \
	"broken "
#define NO_FUA "--filter=fua "
/* With more threads, nbdkit 1.32 may abort when a client vanishes with requests in flight. */
#define ONE_THREAD "--threads=1 "
/* What was neither flushed nor written with FUA dies with the server. */
#define CACHED "--filter=cache cache=writeback "
/* Any request of another size or alignment is an error. */
#define BLOCKS(least, most)                                                                        \
	"--filter=blocksize-policy blocksize-error-policy=error blocksize-minimum=" least          \
	" blocksize-preferred=" most " blocksize-maximum=" most " "

struct server {
	pid_t pid; /* 0 while the server is down */
	struct path dir, file, uri;
	struct path listen; /* nbdkit's options for that URI */
	int port_fd;	    /* keeps a loopback port ours while the server is down; or 0 */
};

/* Fails the test if the condition takes longer than PATIENCE_MS to come true. */
#define wait_until(condition)                                                                      \
	for (unsigned waited_ms = 0; !(condition); waited_ms += wait_a_little(waited_ms))          \
		if (waited_ms > PATIENCE_MS)                                                       \
	fail_test("gave up waiting until %s", #condition)
/* Sleeps for a moment. Return: for how many milliseconds. */
unsigned wait_a_little(unsigned waited_ms);

struct path format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Runs a program in @dir; the words of @command are separated by spaces. As child_wait(). */
int run_command(const char *dir, const char *command);

/* Makes @dir, with a blank file to export on a Unix socket. */
void server_init(struct server *server, const char *dir);
/* Has a server that has not yet started listen on loopback instead. Return: the port. */
unsigned server_use_tcp(struct server *server);
/* Starts nbdkit's file plugin. Relative paths in @options are in the server's directory. */
void server_start(struct server *server, const char *options);
/* Starts any server, which writes the file "pid" once it listens. */
void server_start_command(struct server *server, const char *command);
/* Kills the server with SIGKILL, if it is up. */
void server_kill(struct server *server);
void server_freeze(const struct server *server);
void server_thaw(const struct server *server);
/* Has a PAUSABLE server hold all requests, or let them go. */
void server_pause(const struct server *server, bool paused);
/* Makes or removes a file in the server's directory. */
void server_set_trigger(const struct server *server, const char *name, bool set);
void server_free(struct server *server);

#endif

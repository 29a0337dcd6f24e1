/* SPDX-License-Identifier: BSD-3-Clause */
/* An nbdkit of our own, which serves the files of one directory and dies with this process. */
#ifndef BENCH_SERVER_H
#define BENCH_SERVER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define SERVER_URI_BYTES 512

struct server {
	pid_t pid;			  /* 0 until it is started */
	const char *dir;		  /* the caller's */
	char uri_head[32], uri_tail[384]; /* before and after the name of an export */
};

/* A file that the server offers. */
struct export_file {
	int fd; /* for looking at it behind the server's back */
	char uri[SERVER_URI_BYTES];
};

/* Calls that return int give 0, or -1 after printing why. */

/* Listens on loopback, or on a socket in @dir. Clients can connect for as long as @dir lasts. */
int server_start(struct server *server, const char *dir, bool tcp);
void server_stop(struct server *server);

/* The caller closes the descriptor. */
int export_file_make(struct export_file *file, const struct server *server, const char *name,
		     uint64_t bytes);
int far_file_read(const struct export_file *file, void *buf, size_t len, uint64_t offset);

#endif

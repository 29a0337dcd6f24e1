/* SPDX-License-Identifier: BSD-3-Clause */
/* What a server that was started with LOGGED has been asked. */
#ifndef NBD_TRACE_H
#define NBD_TRACE_H

#include "server.h"

#define MOST_COMMANDS 8192

enum command_kind {
	COMMAND_CONNECT,
	COMMAND_READ,
	COMMAND_WRITE,
	COMMAND_ZERO,
	COMMAND_FLUSH,
	COMMAND_KINDS
};

struct command {
	enum command_kind kind;
	uint64_t connection, id, offset, len;
	bool fua;
	unsigned began, ended; /* lines of the log, from 1; 0 if it has not ended */
};

struct trace {
	unsigned count, count_of[COMMAND_KINDS];
	struct command commands[MOST_COMMANDS];
};

/* The present end of the log. */
uint64_t trace_mark(const struct server *server);
/* The commands that began after @mark. The result lasts until the next call. */
const struct trace *trace_since(const struct server *server, uint64_t mark);

#endif

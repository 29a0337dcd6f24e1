/* SPDX-License-Identifier: BSD-3-Clause */
/* What a database's name and URI parameters ask for. */
#ifndef SQLITE_REQUEST_H
#define SQLITE_REQUEST_H

#include <libpmraid.h>
#include <stdbool.h>

/* The most names that a database can give: members and spares. */
#define MAX_NAMES (PMRAID_MAX_MEMBERS + 8)

struct request {
	const char *name; /* SQLite's */
	char *text;	  /* a copy, cut into `names` */
	const char *names[MAX_NAMES];
	size_t count;
	uint64_t flags, timeout_ms;
	bool takes_locks; /* SQLite will lock the database before it believes what it reads */
};

/* Return: an SQLite code. The request is to be freed in any case. */
int request_parse(struct request *request, const char *name);
void request_free(struct request *request);

/* A copy that outlives SQLite's name, without its parameters. NULL without memory; for free(). */
struct request *request_keep(const struct request *request);

/* pmraid_open(), with `flags` beside the request's. */
int request_open(const struct request *request, uint64_t flags, struct pmraid **vol);

/*
 * Records why pmraid_open() or pmraid_match() has failed. SQLITE_BUSY is not logged, as it may
 * be waited out. Return: an SQLite code.
 */
int request_refuse(int error);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
#include "shared.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/duration.h"

/* The most names that a database can give: members and spares. */
#define MAX_NAMES (PMRAID_MAX_MEMBERS + 8)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, shared_volume) volumes;

struct request {
	const char *names[MAX_NAMES];
	size_t count;
	uint64_t flags, timeout_ms;
};

/* A name that exists is taken whole, commas and all. */
static int split_names(char *text, struct request *request)
{
	const char *separators = access(text, F_OK) ? "," : "";

	while (text) {
		if (request->count == MAX_NAMES)
			return failure(SQLITE_CANTOPEN, "more than %d members are named",
				       MAX_NAMES);
		request->names[request->count++] = strsep(&text, separators);
	}
	return SQLITE_OK;
}

static int open_handle(const struct request *request, uint64_t flags, struct pmraid **vol)
{
	struct pmraid_open_opts opts = { .sz = sizeof(opts),
					 .flags = request->flags | flags,
					 .timeout_ms = request->timeout_ms };

	return pmraid_open(vol, request->names, request->count, &opts);
}

static int refuse(int error)
{
	static const char flag[] = "PMRAID_OPEN_DEGRADED";
	const char *message = pmraid_errormsg(), *named = strstr(message, flag);

	if (named)
		return failure(SQLITE_CANTOPEN, "%.*sdegraded=1%s", (int)(named - message), message,
			       named + strlen(flag));
	if (error == -EBUSY)
		return library_failure(SQLITE_BUSY);
	if (error == -ENOENT)
		return failure(SQLITE_CANTOPEN, "%s. For an ordinary database file, add ?vfs=unix",
			       pmraid_errormsg());
	return library_failure(error == -ENOMEM ? SQLITE_NOMEM : SQLITE_CANTOPEN);
}

/* A copy of a volume has its UUID, so it takes a member in common to be the same one. */
static bool share_a_member(struct pmraid *one, struct pmraid *other)
{
	struct pmraid_member_info a = { .sz = sizeof(a) }, b = { .sz = sizeof(b) };
	struct stat first, second;

	for (unsigned slot = 0;
	     !pmraid_member_get_info(one, slot, &a) && !pmraid_member_get_info(other, slot, &b);
	     slot++) {
		if (a.path[0] && !strcmp(a.path, b.path))
			return true;
		if (!stat(a.path, &first) && !stat(b.path, &second) &&
		    first.st_dev == second.st_dev && first.st_ino == second.st_ino)
			return true;
	}
	return false;
}

static struct shared_volume *find_open(const struct request *request)
{
	struct shared_volume *shared;
	struct pmraid *named;

	if (LIST_EMPTY(&volumes) || open_handle(request, PMRAID_OPEN_INSPECT, &named))
		return NULL;
	for (shared = LIST_FIRST(&volumes); shared; shared = LIST_NEXT(shared, link))
		if (shared->owner == getpid() && share_a_member(named, shared->store.vol))
			break;
	pmraid_close(named);
	return shared;
}

static uint64_t epoch_of(struct pmraid *vol)
{
	struct pmraid_info info = { .sz = sizeof(info) };

	return pmraid_get_info(vol, &info) ? 0 : info.epoch;
}

/*
 * Trades the readers' handle for a writing one. If another process gets a write in between, what
 * the readers have cached is wrong: they are left with no handle, and get errors.
 */
static int make_writable(struct shared_volume *shared, const struct request *request)
{
	struct store *store = &shared->store;
	uint64_t epoch;
	int rc;

	pthread_rwlock_wrlock(&store->lock);
	epoch = epoch_of(store->vol);
	pmraid_close(store->vol);
	rc = open_handle(request, 0, &store->vol);
	shared->writable = !rc;
	if (rc) {
		rc = refuse(rc);
		if (open_handle(request, PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED, &store->vol))
			store->vol = NULL;
	}
	if (epoch_of(store->vol) != epoch) {
		pmraid_close(store->vol);
		store->vol = NULL;
		rc = failure(SQLITE_BUSY, "another process has taken the volume; "
					  "close this one's connections and open them again");
	}
	pthread_rwlock_unlock(&store->lock);
	return rc;
}

static int open_new(const struct request *request, bool *writable, struct shared_volume **opened)
{
	struct shared_volume *shared;
	struct pmraid *vol;
	int rc = open_handle(request, *writable ? 0 : PMRAID_OPEN_READONLY, &vol);

	if (*writable && (rc == -EACCES || rc == -EROFS)) {
		*writable = false;
		rc = open_handle(request, PMRAID_OPEN_READONLY, &vol);
	}
	if (rc)
		return refuse(rc);
	shared = calloc(1, sizeof(*shared));
	rc = shared ? store_init(&shared->store, vol) : SQLITE_NOMEM;
	if (rc) {
		pmraid_close(vol);
		free(shared);
		return rc;
	}
	shared->owner = getpid();
	shared->writable = *writable;
	pthread_mutex_init(&shared->locks.mutex, NULL);
	LIST_INSERT_HEAD(&volumes, shared, link);
	*opened = shared;
	return SQLITE_OK;
}

static int join(const struct request *request, bool *writable, struct shared_volume **shared)
{
	int rc = SQLITE_OK;

	pthread_mutex_lock(&mutex);
	*shared = find_open(request);
	if (!*shared)
		rc = open_new(request, writable, shared);
	else if (*writable && !(*shared)->writable)
		rc = make_writable(*shared, request);
	if (!rc)
		(*shared)->users++;
	pthread_mutex_unlock(&mutex);
	return rc;
}

/* SQLite gives the default for a word that it does not know. */
static int read_switch(const char *name, const char *key, uint64_t flag, struct request *request)
{
	const char *value = sqlite3_uri_parameter(name, key);
	int on = sqlite3_uri_boolean(name, key, 0);

	if (value && on != sqlite3_uri_boolean(name, key, 1))
		return failure(SQLITE_CANTOPEN, "%s=%s is neither on nor off; give 1 or 0", key,
			       value);
	request->flags |= on ? flag : 0;
	return SQLITE_OK;
}

int shared_open(const char *name, bool *writable, struct shared_volume **shared)
{
	struct request request = { 0 };
	const char *timeout = sqlite3_uri_parameter(name, "timeout");
	char *text = strdup(name);
	int rc = text ? split_names(text, &request) : SQLITE_NOMEM;

	if (!rc)
		rc = read_switch(name, "degraded", PMRAID_OPEN_DEGRADED, &request);
	if (!rc)
		rc = read_switch(name, "prefault", PMRAID_OPEN_PREFAULT, &request);
	if (timeout && !duration_parse(timeout, &request.timeout_ms))
		rc = failure(SQLITE_CANTOPEN, "timeout=%s " DURATION_REFUSAL, timeout);
	if (!rc)
		rc = join(&request, writable, shared);
	free(text);
	return rc;
}

int shared_close(struct shared_volume *shared)
{
	int rc = SQLITE_OK;

	pthread_mutex_lock(&mutex);
	if (!--shared->users) {
		LIST_REMOVE(shared, link);
		if (pmraid_close(shared->store.vol))
			rc = library_failure(SQLITE_IOERR_CLOSE);
		store_destroy(&shared->store);
		pthread_mutex_destroy(&shared->locks.mutex);
		free(shared);
	}
	pthread_mutex_unlock(&mutex);
	return rc;
}

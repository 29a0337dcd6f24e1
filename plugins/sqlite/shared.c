/* SPDX-License-Identifier: BSD-3-Clause */
#include "shared.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, shared_volume) volumes;

/* Looks among the volumes that were opened by this very name, or else among the others. */
static int find_among(const struct request *request, bool namesakes, struct shared_volume **found)
{
	struct shared_volume *shared;

	for (shared = LIST_FIRST(&volumes); shared; shared = LIST_NEXT(shared, link)) {
		int rc;

		if (!shared->store.vol || namesakes != !strcmp(shared->first->name, request->name))
			continue;
		rc = pmraid_match(shared->store.vol, request->names, request->count);
		if (!rc)
			break;
		/* A forked child has no use for its parent's handles. */
		if (rc != -ENOENT && rc != -EBADF)
			return request_refuse(rc);
	}
	*found = shared;
	return SQLITE_OK;
}

/* The name only says which to try first. `found` gets NULL if the volume is not open. */
static int find_open(const struct request *request, struct shared_volume **found)
{
	int rc = find_among(request, true, found);

	return rc || *found ? rc : find_among(request, false, found);
}

static bool forbids_writing(int error)
{
	return error == -EACCES || error == -EROFS;
}

static struct pmraid_info info_of(struct pmraid *vol)
{
	struct pmraid_info info = { .sz = sizeof(info) };

	return pmraid_get_info(vol, &info) ? (struct pmraid_info){ 0 } : info;
}

/* The writer's names may be too few for the volume, and the readers' may have ceased to lead to it.
 */
static void reopen_for_readers(struct store *store, const struct request *readers,
			       const struct request *writer)
{
	const uint64_t flags = PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED;

	if (!readers || request_open(readers, flags, &store->vol))
		request_open(writer, flags, &store->vol);
}

/*
 * Trades the readers' handle for a writing one. If another process gets a write in between, what
 * the readers have cached is wrong: they are left with no handle, and get errors.
 */
static int make_writable(struct shared_volume *shared, const struct request *request,
			 bool *writable)
{
	const struct request *readers = shared->first;
	struct store *store = &shared->store;
	struct pmraid_info before, after;
	int error, rc;

	if (pmraid_match(store->vol, readers->names, readers->count))
		readers = NULL;
	pthread_rwlock_wrlock(&store->lock);
	before = info_of(store->vol);
	pmraid_close(store->vol);
	error = request_open(request, 0, &store->vol);
	shared->writable = !error;
	*writable = !forbids_writing(error);
	rc = error && *writable ? request_refuse(error) : SQLITE_OK;
	if (error)
		reopen_for_readers(store, readers, request);
	after = info_of(store->vol);
	/* A rebuild that the new handle resumes may have begun epochs of its own by now. */
	if (after.opened_epoch != before.epoch || strcmp(after.uuid, before.uuid) != 0) {
		pmraid_close(store->vol);
		store->vol = NULL;
		rc = failure(SQLITE_BUSY, TAKEN_AWAY);
	}
	pthread_rwlock_unlock(&store->lock);
	return rc;
}

static int open_new(const struct request *request, bool *writable, struct shared_volume **opened)
{
	struct shared_volume *shared;
	struct request *first;
	struct pmraid *vol;
	int rc = request_open(request, *writable ? 0 : PMRAID_OPEN_READONLY, &vol);

	if (*writable && forbids_writing(rc)) {
		*writable = false;
		rc = request_open(request, PMRAID_OPEN_READONLY, &vol);
	}
	if (rc)
		return request_refuse(rc);
	shared = malloc(sizeof(*shared));
	first = request_keep(request);
	rc = shared && first ? store_init(&shared->store, vol) : SQLITE_NOMEM;
	if (rc) {
		pmraid_close(vol);
		free(first);
		free(shared);
		return rc;
	}
	shared->first = first;
	shared->users = 0;
	shared->writable = *writable;
	shared->locks = (struct locks){ 0 };
	pthread_mutex_init(&shared->locks.mutex, NULL);
	LIST_INSERT_HEAD(&volumes, shared, link);
	*opened = shared;
	return SQLITE_OK;
}

int shared_open(const struct request *request, bool *writable, struct shared_volume **opened)
{
	struct shared_volume *shared = NULL;
	int rc;

	pthread_mutex_lock(&mutex);
	rc = find_open(request, &shared);
	if (!rc && !shared)
		rc = open_new(request, writable, &shared);
	else if (!rc && *writable && !shared->writable)
		rc = make_writable(shared, request, writable);
	if (!rc && shared) {
		shared->users++;
		*opened = shared;
	}
	pthread_mutex_unlock(&mutex);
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
		free(shared->first);
		free(shared);
	}
	pthread_mutex_unlock(&mutex);
	return rc;
}

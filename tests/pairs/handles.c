/* SPDX-License-Identifier: BSD-3-Clause */
/* The features that have the volume open, and atomic writes through each of them. */
#include <string.h>

#include "trial.h"

#define OPERATIONS 5
#define ATOMIC_EXTENTS 64
#define EXTENT_BYTES 1000

static bool open_own(struct trial *trial, bool readonly)
{
	return succeeds(trial,
			names_open(trial, &trial->fix->vol, readonly ? PMRAID_OPEN_READONLY : 0));
}

static bool open_threadless(struct trial *trial, bool readonly)
{
	return succeeds(trial,
			names_open(trial, &trial->fix->vol,
				   PMRAID_OPEN_NO_THREAD | (readonly ? PMRAID_OPEN_READONLY : 0)));
}

/* The first write goes to slot 0 and its group, and may be refused. */
static bool write_own(struct trial *trial)
{
	struct fixture *fix = trial->fix;
	char bytes[EXTENT_BYTES];

	rng_fill(&fix->rng, bytes, sizeof(bytes));
	if (!succeeds(trial, pmraid_write(fix->vol, bytes, sizeof(bytes), 0, 0)))
		return false;
	memcpy(fix->model, bytes, sizeof(bytes));
	model_run(fix, OPERATIONS);
	return true;
}

static void check_own(struct trial *trial)
{
	model_check_windows(trial->fix);
}

static void close_own(struct trial *trial)
{
	fixture_close(trial->fix);
}

const struct holder own_handle = { open_own, write_own, check_own, .close = close_own };
static const struct holder threadless = { open_threadless, write_own, check_own,
					  .close = close_own };

/* Beside a reader, it only reads. */
static bool open_beside(struct trial *trial, const struct feature *feature)
{
	const struct holder *holder = feature->holder;
	struct pmraid *vol = trial->fix->vol;
	bool opened;

	names_refresh(trial);
	if (!holder->is_engine)
		trial->fix->vol = NULL;
	opened = holder->open(trial, trial->readonly || feature == &readonly_handle);
	if (opened)
		holder->check(trial);
	holder->close(trial);
	trial->fix->vol = vol;
	return opened;
}

static bool start_holding(struct trial *trial)
{
	const struct feature *feature = trial->first;

	if (feature->kind != KIND_HOLDER)
		feature = trial->second;
	else if (trial->holds)
		return open_beside(trial, trial->second);
	if (!feature->holder->is_database || trial->holder != feature->holder)
		hand_over(trial, feature->holder, feature == &readonly_handle);
	trial->holds = true;
	return true;
}

/* A reader gives way to a writer, which can finish what the first feature has left to do. */
static bool finish_holding(struct trial *trial)
{
	if (trial->readonly && (trial->first_ended || trial->first->kind != KIND_HOLDER))
		hand_over(trial, &own_handle, false);
	return true;
}

#define HOLDING(label, by)                                                                         \
	{ label, KIND_HOLDER, ALL_LEVELS, by, start_holding, .finish = finish_holding }

const struct feature readonly_handle = HOLDING("RO", &own_handle);
const struct feature threadless_handle = HOLDING("NT", &threadless);
const struct feature sqlite_engine = HOLDING("SQ", &sqlite_holder);
const struct feature rocksdb_engine = HOLDING("Rk", &rocksdb_holder);
const struct feature nbdkit_engine = HOLDING("Nk", &nbdkit_holder);

/* One batch from end to end of the volume, and so across its groups and zones. */
static bool write_atomically(struct trial *trial)
{
	static char bytes[ATOMIC_EXTENTS][EXTENT_BYTES];
	struct fixture *fix = trial->fix;
	struct pmraid_iov iov[ATOMIC_EXTENTS];

	if (trial->holder->is_engine)
		return trial->holder->write(trial);
	rng_fill(&fix->rng, bytes, sizeof(bytes));
	for (size_t i = 0; i < ATOMIC_EXTENTS; i++)
		iov[i] = (struct pmraid_iov){ (fix->size - EXTENT_BYTES) / (ATOMIC_EXTENTS - 1) * i,
					      bytes[i], EXTENT_BYTES };
	if (!succeeds(trial, pmraid_writev(fix->vol, iov, ATOMIC_EXTENTS, PMRAID_WRITE_ATOMIC)))
		return false;
	for (size_t i = 0; i < ATOMIC_EXTENTS; i++) {
		memcpy(fix->model + iov[i].offset, bytes[i], EXTENT_BYTES);
		model_check(fix, EXTENT_BYTES, iov[i].offset);
	}
	return true;
}

const struct feature atomic_writes = { "Aw", KIND_WRITES, ALL_LEVELS, .start = write_atomically,
				       .use = write_atomically };

/* SPDX-License-Identifier: BSD-3-Clause */
/* The calls that an engine makes in place of the library's, and the bugs that are planted there. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "boots.h"
#include "check.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* A write that a planted bug has put off. It has its own copy of the bytes. */
static struct {
	struct pmraid_iov *extents;
	size_t count;
	unsigned flags;
} held;

void boot_lock(void)
{
	pthread_mutex_lock(&mutex);
}

void boot_unlock(void)
{
	pthread_mutex_unlock(&mutex);
}

static int unlock(int rc)
{
	boot_unlock();
	return rc;
}

static int send_batch(const struct pmraid_iov *extents, size_t count, unsigned flags)
{
	int rc;

	boot_enter_write(this_boot);
	rc = pmraid_writev(this_boot->brief.vol, extents, count, flags);
	boot_leave_write(this_boot);
	return rc;
}

static void hold(const struct pmraid_iov *extents, size_t count, unsigned flags)
{
	held.extents = must_alloc(count * sizeof(*extents));
	held.count = count;
	held.flags = flags;
	for (size_t i = 0; i < count; i++) {
		held.extents[i] = extents[i];
		held.extents[i].buf =
			memcpy(must_alloc(extents[i].len), extents[i].buf, extents[i].len);
	}
}

static void release(void)
{
	if (!held.count)
		return;
	if (send_batch(held.extents, held.count, held.flags))
		boot_fail(this_boot, "a write that was put off failed: %s", pmraid_errormsg());
	while (held.count)
		free((void *)held.extents[--held.count].buf);
	free(held.extents);
}

/* So that only a crash can show that a write was put off. */
static void release_for(uint64_t offset, size_t len)
{
	for (size_t i = 0; i < held.count; i++)
		if (offset < held.extents[i].offset + held.extents[i].len &&
		    held.extents[i].offset < offset + len)
			release();
}

static enum plant plant_now(void)
{
	enum plant plant = this_boot->trial->plant;

	if (plant == PLANT_LATE_RECOVERY)
		return this_boot->found ? PLANT_NOTHING : plant;
	return this_boot->depth || !this_boot->brief.crashes ? PLANT_NOTHING : plant;
}

static int write_planted(const struct pmraid_iov *extents, size_t count, unsigned flags)
{
	enum plant plant = plant_now();
	bool atomic = flags & PMRAID_WRITE_ATOMIC;
	bool fresh = flags & PMRAID_WRITE_FRESH;
	bool late = (plant == PLANT_LATE_DATA && fresh) || (plant == PLANT_LATE_COMMIT && !fresh) ||
		    (plant == PLANT_LATE_RECOVERY && atomic);
	int rc = 0;

	for (size_t i = 0; i < count; i++)
		release_for(extents[i].offset, extents[i].len);
	if (plant == PLANT_LATE_COMMIT)
		release();
	if (late && !held.count) {
		hold(extents, count, flags);
		return 0;
	}
	if (plant == PLANT_SPLIT && atomic) {
		for (size_t i = 0; i < count && !rc; i++)
			rc = send_batch(&extents[i], 1, flags);
	} else if (plant == PLANT_FRESH) {
		rc = send_batch(extents, count, PMRAID_WRITE_FRESH);
	} else {
		rc = send_batch(extents, count, plant == PLANT_NOT_ATOMIC && atomic ? 0 : flags);
	}
	release();
	return rc;
}

/* The service thread would store beside the recorder, and at times that no seed replays. */
int engine_open(struct pmraid **vol, const char *const members[], size_t count,
		const struct pmraid_open_opts *opts)
{
	struct pmraid_open_opts ours =
		opts ? *opts : (struct pmraid_open_opts){ .sz = sizeof(ours) };
	int rc;

	ours.flags |= PMRAID_OPEN_NO_THREAD;
	boot_lock();
	rc = pmraid_open(vol, members, count, &ours);
	if (!rc && !this_boot->brief.vol)
		this_boot->brief.vol = *vol;
	return unlock(rc);
}

int engine_close(struct pmraid *vol)
{
	boot_lock();
	if (vol && vol == this_boot->brief.vol) {
		release();
		this_boot->brief.vol = NULL;
	}
	return unlock(pmraid_close(vol));
}

int engine_read(struct pmraid *vol, void *buf, size_t len, uint64_t offset)
{
	boot_lock();
	release_for(offset, len);
	return unlock(pmraid_read(vol, buf, len, offset));
}

int engine_readv(struct pmraid *vol, const struct pmraid_read_iov *iov, size_t count)
{
	boot_lock();
	for (size_t i = 0; i < count; i++)
		release_for(iov[i].offset, iov[i].len);
	return unlock(pmraid_readv(vol, iov, count));
}

int engine_writev(struct pmraid *vol, const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	boot_lock();
	if (vol != this_boot->brief.vol)
		abort(); /* a volume has one writing handle */
	return unlock(write_planted(iov, count, flags));
}

int engine_write(struct pmraid *vol, const void *buf, size_t len, uint64_t offset, unsigned flags)
{
	return engine_writev(vol, &(struct pmraid_iov){ offset, buf, len }, 1, flags);
}

int engine_zero(struct pmraid *vol, uint64_t len, uint64_t offset, unsigned flags)
{
	int rc = 0;

	boot_lock();
	release();
	boot_enter_write(this_boot);
	if (plant_now() != PLANT_NO_ZEROS)
		rc = pmraid_zero(vol, len, offset, flags);
	boot_leave_write(this_boot);
	return unlock(rc);
}

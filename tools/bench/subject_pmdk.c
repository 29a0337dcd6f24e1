// SPDX-License-Identifier: BSD-3-Clause
/* PMDK's own answers: a libpmemobj pool with one replica, and a libpmemblk pool. */
#include <errno.h>
#include <libpmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "subject.h"
#include "workload.h"

#define BLOCK_BYTES 4096

#if defined(HAVE_LIBPMEMOBJ) || defined(HAVE_LIBPMEMBLK)
static uint64_t pool_bytes(const struct subject_setup *setup)
{
	return (setup->working_set_bytes / MIB * 65 / 64 + 32) * MIB;
}

/*
 * On tmpfs PMDK would call msync(), where libpmraid runs its code for persistent memory, so it is
 * told to do the same. libpmem reads the variable once, when first asked, and keeps the answer.
 */
static int treat_as_pmem(const struct subject_setup *setup)
{
	bool forced;

	if (!setup->on_tmpfs)
		return 0;
	forced = !setenv("PMEM_IS_PMEM_FORCE", "1", 1) && pmem_is_pmem(setup, 1);
	if (!forced)
		complain("PMDK would call msync() on tmpfs; run with PMEM_IS_PMEM_FORCE=1");
	return forced ? 0 : -1;
}
#endif

#ifdef HAVE_LIBPMEMOBJ
#include <libpmemobj.h>

struct replicated {
	PMEMobjpool *pool;
	unsigned char *base; /* page-aligned, in the root object */
};

static uint64_t obj_footprint_bytes(const struct subject_setup *setup)
{
	return 2 * pool_bytes(setup);
}

static int obj_failed(void)
{
	complain("libpmemobj: %s", pmemobj_errormsg());
	return -1;
}

static int write_poolset(const char *path, const char *dir, unsigned long long bytes)
{
	FILE *file = fopen(path, "wxe");

	if (file) {
		fprintf(file, "PMEMPOOLSET\n%llu %s/master\nREPLICA\n%llu %s/replica\n", bytes, dir,
			bytes, dir);
		if (!fclose(file))
			return 0;
	}
	complain("cannot write %s: %s", path, strerror(errno));
	return -1;
}

static int obj_open(void **state, const char *dir, const struct subject_setup *setup)
{
	char path[SCRATCH_FILE_PATH_BYTES];
	struct replicated *obj;
	unsigned char *root;
	PMEMobjpool *pool;
	int prefault = 1;

	if (strpbrk(dir, " \t\n#")) {
		complain("a libpmemobj poolset cannot name a path with a space or a '#'; "
			 "choose another --dir");
		return -1;
	}
	(void)snprintf(path, sizeof(path), "%s/poolset", dir);
	if (treat_as_pmem(setup) || write_poolset(path, dir, pool_bytes(setup)))
		return -1;
	if (pmemobj_ctl_set(NULL, "prefault.at_create", &prefault))
		return obj_failed();
	pool = pmemobj_create(path, "pmraid-bench", 0, 0600);
	if (!pool)
		return obj_failed();
	root = pmemobj_direct(pmemobj_root(pool, setup->working_set_bytes + BLOCK_BYTES));
	if (!root) {
		obj_failed();
		pmemobj_close(pool);
		return -1;
	}
	obj = must_have(malloc(sizeof(*obj)));
	*obj = (struct replicated){ pool, root + -(uintptr_t)root % BLOCK_BYTES };
	*state = obj;
	return 0;
}

static int obj_read(void *state, void *buf, size_t len, uint64_t offset)
{
	const struct replicated *obj = state;

	memcpy(buf, obj->base + offset, len);
	return 0;
}

static int obj_write(void *state, const void *buf, size_t len, uint64_t offset, unsigned flags)
{
	const struct replicated *obj = state;
	unsigned char *to = obj->base + offset;

	if (!(flags & (PMRAID_WRITE_ATOMIC | PMRAID_WRITE_ATOMIC_EACH))) {
		pmemobj_memcpy_persist(obj->pool, to, buf, len);
		return 0;
	}
	if (!pmemobj_tx_begin(obj->pool, NULL, TX_PARAM_NONE) &&
	    !pmemobj_tx_add_range_direct(to, len)) {
		memcpy(to, buf, len);
		pmemobj_tx_commit();
	}
	return pmemobj_tx_end() ? obj_failed() : 0;
}

static int obj_copy_nodrain(void *state, const void *buf, size_t len, uint64_t offset,
			    unsigned flags)
{
	const struct replicated *obj = state;

	(void)flags;
	pmemobj_memcpy(obj->pool, obj->base + offset, buf, len, PMEMOBJ_F_MEM_NODRAIN);
	pmemobj_drain(obj->pool);
	return 0;
}

static int obj_store(void *state, const void *buf, size_t len, uint64_t offset, unsigned flags)
{
	const struct replicated *obj = state;

	(void)flags;
	memcpy(obj->base + offset, buf, len);
	pmemobj_persist(obj->pool, obj->base + offset, len);
	return 0;
}

static int obj_store_batch(void *state, const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	const struct replicated *obj = state;

	(void)flags;
	for (size_t i = 0; i < count; i++) {
		memcpy(obj->base + iov[i].offset, iov[i].buf, iov[i].len);
		pmemobj_flush(obj->pool, obj->base + iov[i].offset, iov[i].len);
	}
	pmemobj_drain(obj->pool);
	return 0;
}

/* A pool is mapped already, and its plain write is the call that copies and persists. */
static int obj_map(void *state, enum access access, uint64_t bytes, struct subject_ops *ops)
{
	(void)state;
	(void)bytes;
	if (access == ACCESS_COPY_NODRAIN)
		ops->write = obj_copy_nodrain;
	if (access == ACCESS_STORES) {
		ops->write = obj_store;
		ops->writev = obj_store_batch;
	}
	return 0;
}

static int obj_close(void *state)
{
	struct replicated *obj = state;

	pmemobj_close(obj->pool);
	free(obj);
	return 0;
}
#endif

const struct subject_ops subject_pmemobj = {
	.name = "libpmemobj",
#ifdef HAVE_LIBPMEMOBJ
	.footprint_bytes = obj_footprint_bytes,
	.open = obj_open,
	.read = obj_read,
	.write = obj_write,
	.map = obj_map,
	.close = obj_close,
#endif
};

#ifdef HAVE_LIBPMEMBLK
#include <libpmemblk.h>

/* PMDK 1.13 deprecates all of libpmemblk, which is still the peer for atomic blocks. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static int blk_failed(void)
{
	complain("libpmemblk: %s", pmemblk_errormsg());
	return -1;
}

static int blk_open(void **state, const char *dir, const struct subject_setup *setup)
{
	char path[SCRATCH_FILE_PATH_BYTES];
	int prefault = 1;

	(void)snprintf(path, sizeof(path), "%s/blocks", dir);
	if (treat_as_pmem(setup))
		return -1;
	if (pmemblk_ctl_set(NULL, "prefault.at_create", &prefault))
		return blk_failed();
	*state = pmemblk_create(path, BLOCK_BYTES, pool_bytes(setup), 0600);
	return *state ? 0 : blk_failed();
}

/* Requests are whole blocks. */
static int blk_read(void *state, void *buf, size_t len, uint64_t offset)
{
	for (size_t at = 0; at < len; at += BLOCK_BYTES)
		if (pmemblk_read(state, (char *)buf + at, (long long)((offset + at) / BLOCK_BYTES)))
			return blk_failed();
	return 0;
}

static int blk_write(void *state, const void *buf, size_t len, uint64_t offset, unsigned flags)
{
	(void)flags;
	for (size_t at = 0; at < len; at += BLOCK_BYTES)
		if (pmemblk_write(state, (const char *)buf + at,
				  (long long)((offset + at) / BLOCK_BYTES)))
			return blk_failed();
	return 0;
}

static int blk_close(void *state)
{
	pmemblk_close(state);
	return 0;
}

#pragma GCC diagnostic pop
#endif

const struct subject_ops subject_pmemblk = {
	.name = "libpmemblk",
#ifdef HAVE_LIBPMEMBLK
	.footprint_bytes = pool_bytes,
	.open = blk_open,
	.read = blk_read,
	.write = blk_write,
	.close = blk_close,
#endif
};

/* SPDX-License-Identifier: BSD-3-Clause */
/* A member's one libpmem2 map, and further mappings of the same bytes. */
#include <errno.h>
#include <inttypes.h>
#include <libpmem2.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/error.h"
#include "member/backing.h"
#include "member/link.h"

struct map_call {
	struct pmem2_config *config;
	struct pmem2_source *source;
	struct pmem2_map *map;
	int result;
};

int errno_of_pmem2(int code)
{
	return code <= PMEM2_E_UNKNOWN ? -EIO : code;
}

static void *map_in_own_directory(void *argument)
{
	struct map_call *call = argument;

	(void)unshare(CLONE_FS); /* a sandbox may forbid it; the map is good all the same */
	call->result = pmem2_map_new(&call->map, call->config, call->source);
	return NULL;
}

/*
 * pmem2_map_new() walks /sys/bus/nd/devices by changing directory, which would misdirect the
 * host's other threads. Where there is one to walk, it runs on a thread with a directory of its
 * own.
 */
static int call_map(struct map_call *call)
{
	bool threaded = false;
	pthread_t thread;

	if (access("/sys/bus/nd/devices", F_OK) == 0) {
		sigset_t all, saved;

		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, &saved);
		threaded = pthread_create(&thread, NULL, map_in_own_directory, call) == 0;
		pthread_sigmask(SIG_SETMASK, &saved, NULL);
	}
	if (!threaded)
		return pmem2_map_new(&call->map, call->config, call->source);
	pthread_join(thread, NULL);
	return call->result;
}

static int measure(struct member *member, const struct pmem2_source *source)
{
	size_t size = 0, align = 0;
	int err = pmem2_source_size(source, &size);

	if (!err)
		err = pmem2_source_alignment(source, &align);
	if (err)
		return path_error(-errno_of_pmem2(err), "measure", member->path);
	member->align = max64(member->align, align);
	member->bytes = round_down(size, member->align);
	if (!member->bytes)
		return refuse(-ENODATA,
			      "%s holds only %zu bytes, too few for a member; check the path",
			      member->path, size);
	return 0;
}

/*
 * libpmem2 tries MAP_FIXED with MAP_SYNC first. Where that is refused, the kernel may have unmapped
 * the range, and the second try would overwrite whatever another thread mapped there meanwhile. So
 * a `page` member gets a private map, which makes no such try, and is then mapped over it.
 */
static int configure(const struct member *member, struct pmem2_config *config)
{
	bool write = member->access == MEMBER_WRITE && !member->sync;
	int err = pmem2_config_set_required_store_granularity(config, PMEM2_GRANULARITY_PAGE);

	if (!err)
		err = pmem2_config_set_length(config, member->bytes);
	if (!err)
		err = pmem2_config_set_sharing(config, member->sync ? PMEM2_PRIVATE : PMEM2_SHARED);
	if (!err)
		err = pmem2_config_set_protection(config,
						  PMEM2_PROT_READ | (write ? PMEM2_PROT_WRITE : 0));
	return err;
}

static int adopt(struct member *member, struct pmem2_map *map)
{
	member->backing->map = map;
	member->base = pmem2_map_get_address(map);
	member->flush =
		!member->sync && pmem2_map_get_store_granularity(map) != PMEM2_GRANULARITY_BYTE;
	if (member->sync)
		return member_map_at(member, member->base, 0, member->bytes,
				     member->access == MEMBER_WRITE);
	return madvise(member->base, member->bytes, MADV_DONTFORK) ? -errno : 0;
}

static int map_source(struct member *member, struct pmem2_source *source)
{
	struct map_call call = { .source = source };
	int err = pmem2_config_new(&call.config);

	if (!err)
		err = configure(member, call.config);
	if (!err) {
		forks_pause();
		err = call_map(&call);
		if (!err)
			err = adopt(member, call.map);
		forks_resume();
	}
	pmem2_config_delete(&call.config);
	return err ? path_error(-errno_of_pmem2(err), "map", member->path) : 0;
}

int mapping_create(struct member *member)
{
	struct pmem2_source *source;
	int err = pmem2_source_from_fd(&source, member->backing->fd);

	if (err)
		return path_error(-errno_of_pmem2(err), "map", member->path);
	member->sync = member->persistence == PMRAID_PERSISTENCE_PAGE;
	err = measure(member, source);
	if (!err)
		err = map_source(member, source);
	pmem2_source_delete(&source);
	return err;
}

void mapping_destroy(struct member *member)
{
	if (!member->backing->map || backing_is_inherited(member->backing))
		return;
	forks_pause();
	pmem2_map_delete(&member->backing->map);
	member->base = NULL;
	forks_resume();
}

int member_map_at(const struct member *member, void *addr, uint64_t offset, size_t len, bool write)
{
	int sharing = member->backing->map_sync ? MAP_SHARED_VALIDATE | MAP_SYNC : MAP_SHARED;
	int saved = errno;
	int err = 0;

	if (!fits(offset, len, member->bytes))
		return -ERANGE;
	if (mmap(addr, len, PROT_READ | (write ? PROT_WRITE : 0), sharing | MAP_FIXED,
		 member->backing->fd, (off_t)offset) == MAP_FAILED ||
	    madvise(addr, len, MADV_DONTFORK))
		err = -errno;
	errno = saved;
	return err;
}

int mapping_refresh(struct member *member, uint64_t offset, uint64_t len)
{
	uint64_t start = round_down(offset, member->align);
	uint64_t end = round_up(offset + len, member->align);
	int err;

	forks_pause();
	err = member_map_at(member, member->base + start, start, end - start,
			    member->access == MEMBER_WRITE);
	forks_resume();
	return err ? path_error(-err, "map", member->path) : 0;
}

static bool cover_with_zeros(const struct member *member, int protection)
{
	return mmap(member->base, member->bytes, protection,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != MAP_FAILED;
}

void member_retire(struct member *member)
{
	/* Strict overcommit may refuse that many writable pages, but never read-only ones. */
	if (member->base && !backing_is_inherited(member->backing) &&
	    !cover_with_zeros(member, PROT_READ | PROT_WRITE))
		(void)cover_with_zeros(member, PROT_READ);
	if (member->link)
		(void)link_drain(member->link, 0);
	backing_release(member->backing);
}

void member_deep_flush(struct member *member, uint64_t offset, uint64_t len)
{
	/* The bytes are already durable unless the platform's power-fail flush itself fails. */
	if (member->persistence == PMRAID_PERSISTENCE_DAX && member->backing->fd >= 0)
		(void)pmem2_deep_flush(member->backing->map, member->base + offset, len);
}

void member_prefault(struct member *member)
{
	bool write = member->access == MEMBER_WRITE && !member->sync;

	/* Whatever this leaves out (all of it, before Linux 5.14) faults in on first use. */
	if (member->backing->fd >= 0)
		(void)madvise(member->base, member->bytes,
			      write ? MADV_POPULATE_WRITE : MADV_POPULATE_READ);
}

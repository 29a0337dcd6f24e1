/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An external fio engine that does its I/O on a libpmraid volume; see doc/fio.md. It is compiled
 * with fio's headers, so the built object is under fio's licence, GPL-2.0.
 */
#include <errno.h>
#include <inttypes.h>
#include <libpmraid.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <fio.h>
#include <optgroup.h>

#include "queue.h"

#define MAX_ENTRIES (2 * PMRAID_MAX_MEMBERS) /* room for spares and failed members too */

struct job_options {
	void *job; /* fio's; no option may lie at offset 0 */
	char *volume;
	unsigned degraded, atomic, fresh, costs;
};

#define OPTION(field, kind, text)                                                                  \
	{                                                                                          \
		.name = "pmraid_" #field,                                                          \
		.lname = "libpmraid " #field,                                                      \
		.type = (kind),                                                                    \
		.off1 = offsetof(struct job_options, field),                                       \
		.help = (text),                                                                    \
		.category = FIO_OPT_C_ENGINE,                                                      \
		.group = FIO_OPT_G_INVALID,                                                        \
	}

static struct fio_option options[] = {
	OPTION(volume, FIO_OPT_STR_STORE,
	       "A directory, name=NAME, uuid=UUID, or members separated by colons"),
	OPTION(degraded, FIO_OPT_BOOL, "Open the volume even if members are absent"),
	OPTION(atomic, FIO_OPT_BOOL, "After a crash each write is all old or all new"),
	OPTION(fresh, FIO_OPT_BOOL, "A crash may leave the range being written unspecified"),
	OPTION(costs, FIO_OPT_BOOL, "At the end, print the job's library calls, fences and stores"),
	{ .name = NULL },
};

/* A volume has one writing handle, so the jobs that run on it at one time share that. */
struct handle {
	struct handle *next;
	struct pmraid *vol;
	unsigned jobs;
	char volume[];
};

/* What a job has while it runs. */
struct job {
	struct handle *handle;
	struct queue *queue;
	bool after_sync;   /* the last request was one */
	bool prints_costs; /* fio may free the options before the job ends */
	struct pmraid_costs at_start;
};

static pthread_mutex_t handles_lock = PTHREAD_MUTEX_INITIALIZER;
static struct handle *handles;

/* Return: 1, which is failure to fio. */
static int fail_job(struct thread_data *td, int error, const char *why)
{
	log_err("pmraid: %s: %s\n", td->o.name, why);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-conversion" /* inside fio's macro */
	td_verror(td, error, "pmraid");
#pragma GCC diagnostic pop
	return 1;
}

/* As strsep() at a colon, but "\:" stands for a colon, as in fio's own lists of files. */
static char *next_member(char **rest)
{
	char *member = *rest, *from = member, *to = member;

	while (*from && *from != ':') {
		from += from[0] == '\\' && from[1] == ':';
		*to++ = *from++;
	}
	*rest = *from ? from + 1 : NULL;
	*to = '\0';
	return member;
}

static bool has_bare_uri(const char *volume)
{
	for (const char *at = volume; (at = strstr(at, "://")); at++)
		if (at == volume || at[-1] != '\\')
			return true;
	return false;
}

/* Return: NULL, with the job failed, if it does not open. */
static struct pmraid *open_volume(struct thread_data *td, uint64_t flags)
{
	const struct job_options *asked = td->eo;
	struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = flags };
	char *list = strdup(asked->volume), *rest = list;
	const char *members[MAX_ENTRIES];
	struct pmraid *vol = NULL;
	size_t count = 0;
	int err;

	if (!list) {
		fail_job(td, ENOMEM, "out of memory");
		return NULL;
	}
	while (rest && count < MAX_ENTRIES)
		members[count++] = next_member(&rest);
	err = rest ? -E2BIG : pmraid_open(&vol, members, count, &opts);
	if (err)
		fail_job(td, -err, rest ? "pmraid_volume has too many members" : pmraid_errormsg());
	if (err == -ENXIO)
		log_err("pmraid: in a job, pmraid_degraded=1 goes on without absent members\n");
	free(list);
	return err ? NULL : vol;
}

static const char *unsuitable(const struct thread_data *td)
{
	const struct job_options *asked = td->eo;

	if (!td->o.use_thread)
		return "set thread=1: jobs share one handle, which forked jobs cannot do";
	if (!asked->volume)
		return "set pmraid_volume to a directory, name=NAME, uuid=UUID or MEMBER:MEMBER...";
	if (has_bare_uri(asked->volume))
		return "colons part the members; in a URI write each as \\:, as in "
		       "nbd\\://HOST\\:PORT";
	if (td->o.nr_files != 1)
		return "a job works on one volume; leave out nrfiles and filename";
	if (td->o.oatomic)
		return "atomic=1 is for block devices; set pmraid_atomic=1 instead";
	if (asked->costs && td->o.io_submit_mode == IO_MODE_OFFLOAD)
		return "pmraid_costs counts the job's own thread; leave out io_submit_mode=offload";
	return NULL;
}

/* fio submits and collects one request at a time unless told otherwise, which makes no batches. */
static void default_to_whole_queues(struct thread_options *o)
{
	if (!fio_option_is_set(o, iodepth_batch))
		o->iodepth_batch = o->iodepth;
	if (!fio_option_is_set(o, iodepth_batch_complete_max))
		o->iodepth_batch_complete_max = o->iodepth;
}

/* Runs for every job before any starts. It only inspects, as fio may never clean up after it. */
static int engine_setup(struct thread_data *td)
{
	const char *why = unsuitable(td);
	struct pmraid *vol;
	uint64_t size;

	if (why)
		return fail_job(td, EINVAL, why);
	default_to_whole_queues(&td->o);
	vol = open_volume(td, PMRAID_OPEN_INSPECT);
	if (!vol)
		return 1;
	size = pmraid_size(vol);
	(void)pmraid_close(vol); /* it has changed nothing */
	td->files[0]->real_file_size = size;
	fio_file_set_size_known(td->files[0]);
	if (td->o.size > size || get_start_offset(td, td->files[0]) > size - td->o.size)
		return fail_job(td, ERANGE, "offset and size reach past the end of the volume");
	return 0;
}

/* The caller holds handles_lock. */
static struct handle *find_or_open(struct thread_data *td)
{
	const struct job_options *asked = td->eo;
	size_t name_bytes = strlen(asked->volume) + 1;
	struct handle *handle;

	for (handle = handles; handle; handle = handle->next)
		if (!strcmp(handle->volume, asked->volume))
			return handle;
	handle = calloc(1, sizeof(*handle) + name_bytes);
	if (!handle) {
		fail_job(td, ENOMEM, "out of memory");
		return NULL;
	}
	handle->vol = open_volume(td, (asked->degraded ? PMRAID_OPEN_DEGRADED : 0) |
					      (read_only ? PMRAID_OPEN_READONLY : 0));
	if (!handle->vol) {
		free(handle);
		return NULL;
	}
	memcpy(handle->volume, asked->volume, name_bytes);
	handle->next = handles;
	handles = handle;
	return handle;
}

static struct handle *take_handle(struct thread_data *td)
{
	struct handle *handle;

	pthread_mutex_lock(&handles_lock);
	handle = find_or_open(td);
	if (handle)
		handle->jobs++;
	pthread_mutex_unlock(&handles_lock);
	return handle;
}

static void drop_handle(struct thread_data *td, struct handle *handle)
{
	struct handle **link = &handles;
	int err;

	pthread_mutex_lock(&handles_lock);
	if (!--handle->jobs) {
		while (*link != handle)
			link = &(*link)->next;
		*link = handle->next;
		err = pmraid_close(handle->vol);
		if (err)
			fail_job(td, -err, pmraid_errormsg());
		free(handle);
	}
	pthread_mutex_unlock(&handles_lock);
}

static struct pmraid_costs thread_costs(void)
{
	struct pmraid_costs costs = { .sz = sizeof(costs) };

	(void)pmraid_get_thread_costs(&costs); /* only a wrong size fails */
	return costs;
}

static int engine_init(struct thread_data *td)
{
	const struct job_options *asked = td->eo;
	struct queue *queue = queue_new(td, (asked->atomic ? PMRAID_WRITE_ATOMIC_EACH : 0) |
						    (asked->fresh ? PMRAID_WRITE_FRESH : 0));
	struct job *job = queue ? malloc(sizeof(*job)) : NULL;
	struct handle *handle = job ? take_handle(td) : NULL;

	if (!job)
		fail_job(td, ENOMEM, "out of memory");
	if (!handle) {
		free(job);
		free(queue);
		return 1;
	}
	queue->vol = handle->vol;
	*job = (struct job){ .handle = handle,
			     .queue = queue,
			     .prints_costs = asked->costs,
			     .at_start = thread_costs() };
	td->io_ops_data = job;
	return 0;
}

/* This avoids fio's log, which would copy the line into the job's JSON. */
static void print_costs(const struct thread_data *td, const struct job *job)
{
	struct pmraid_costs now = thread_costs();

	fprintf(stderr,
		"pmraid: %s: requests=%" PRIu64 " calls=%" PRIu64 " fences=%" PRIu64
		" stored_bytes=%" PRIu64 "\n",
		td->o.name, job->queue->requests, job->queue->calls,
		now.fences - job->at_start.fences, now.stored_bytes - job->at_start.stored_bytes);
}

static void engine_cleanup(struct thread_data *td)
{
	struct job *job = td->io_ops_data;

	if (!job)
		return;
	td->io_ops_data = NULL;
	if (job->prints_costs)
		print_costs(td, job);
	drop_handle(td, job->handle);
	free(job->queue);
	free(job);
}

static struct queue *queue_of(const struct thread_data *td)
{
	return ((struct job *)td->io_ops_data)->queue;
}

/*
 * Neither a sync nor the request after it is queued. fio repeats a sync until one has completed,
 * and then leaves syncs out until some other request has.
 */
static enum fio_q_status engine_queue(struct thread_data *td, struct io_u *io)
{
	struct job *job = td->io_ops_data;
	bool at_once = td->o.iodepth == 1 || job->after_sync || !ddir_rw(io->ddir);

	job->after_sync = !ddir_rw(io->ddir);
	if (at_once) {
		queue_bypass(job->queue, io);
		return FIO_Q_COMPLETED;
	}
	queue_add(job->queue, io);
	return FIO_Q_QUEUED;
}

static int engine_commit(struct thread_data *td)
{
	queue_submit(queue_of(td));
	return 0;
}

/* A request is finished once it is submitted, so there is never anything to wait for. */
static int engine_getevents(struct thread_data *td, unsigned least, unsigned most,
			    const struct timespec *timeout)
{
	(void)least;
	(void)timeout;
	/* Only this call counts requests as in flight, which fio assumes of those it collects. */
	td_io_commit(td);
	return (int)queue_hand_back(queue_of(td), most);
}

static struct io_u *engine_event(struct thread_data *td, int index)
{
	return queue_handed(queue_of(td), (unsigned)index);
}

/* fio's file only stands for the volume: there is nothing to open, invalidate or unlink. */
static int engine_skip_file(struct thread_data *td, struct fio_file *file)
{
	(void)td;
	(void)file;
	return 0;
}

/* fio looks this name up. */
struct ioengine_ops ioengine = {
	.name = "pmraid",
	.version = FIO_IOOPS_VERSION,
	.flags = FIO_ASYNCIO_SETS_ISSUE_TIME | FIO_DISKLESSIO | FIO_NOEXTEND | FIO_NODISKUTIL,
	.setup = engine_setup,
	.init = engine_init,
	.cleanup = engine_cleanup,
	.queue = engine_queue,
	.commit = engine_commit,
	.getevents = engine_getevents,
	.event = engine_event,
	.open_file = engine_skip_file,
	.close_file = engine_skip_file,
	.invalidate = engine_skip_file,
	.unlink_file = engine_skip_file,
	.options = options,
	.option_struct_size = sizeof(struct job_options),
};

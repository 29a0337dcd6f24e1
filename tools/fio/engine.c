/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An external fio engine that does its I/O on a libpmraid volume; see doc/fio.md. It is compiled
 * with fio's headers, so the built object is under fio's licence, GPL-2.0.
 */
#include <errno.h>
#include <libpmraid.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <fio.h>
#include <optgroup.h>

#define MAX_ENTRIES (2 * PMRAID_MAX_MEMBERS) /* room for spares and failed members too */

struct job_options {
	void *job; /* fio's; no option may lie at offset 0 */
	char *volume;
	unsigned degraded, atomic, fresh;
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
	{ .name = NULL },
};

/* A volume has one writing handle, so the jobs that run on it at one time share that. */
struct handle {
	struct handle *next;
	struct pmraid *vol;
	unsigned jobs;
	char volume[];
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
	const struct job_options *job = td->eo;
	struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = flags };
	char *list = strdup(job->volume), *rest = list;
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
	const struct job_options *job = td->eo;

	if (!td->o.use_thread)
		return "set thread=1: jobs share one handle, which forked jobs cannot do";
	if (!job->volume)
		return "set pmraid_volume to a directory, name=NAME, uuid=UUID or MEMBER:MEMBER...";
	if (has_bare_uri(job->volume))
		return "colons part the members; in a URI write each as \\:, as in "
		       "nbd\\://HOST\\:PORT";
	if (td->o.nr_files != 1)
		return "a job works on one volume; leave out nrfiles and filename";
	if (td->o.oatomic)
		return "atomic=1 is for block devices; set pmraid_atomic=1 instead";
	return NULL;
}

/* Runs for every job before any starts. It only inspects, as fio may never clean up after it. */
static int engine_setup(struct thread_data *td)
{
	const char *why = unsuitable(td);
	struct pmraid *vol;
	uint64_t size;

	if (why)
		return fail_job(td, EINVAL, why);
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
	const struct job_options *job = td->eo;
	size_t name_bytes = strlen(job->volume) + 1;
	struct handle *handle;

	for (handle = handles; handle; handle = handle->next)
		if (!strcmp(handle->volume, job->volume))
			return handle;
	handle = calloc(1, sizeof(*handle) + name_bytes);
	if (!handle) {
		fail_job(td, ENOMEM, "out of memory");
		return NULL;
	}
	handle->vol = open_volume(td, (job->degraded ? PMRAID_OPEN_DEGRADED : 0) |
					      (read_only ? PMRAID_OPEN_READONLY : 0));
	if (!handle->vol) {
		free(handle);
		return NULL;
	}
	memcpy(handle->volume, job->volume, name_bytes);
	handle->next = handles;
	handles = handle;
	return handle;
}

static int engine_init(struct thread_data *td)
{
	struct handle *handle;

	pthread_mutex_lock(&handles_lock);
	handle = find_or_open(td);
	if (handle)
		handle->jobs++;
	pthread_mutex_unlock(&handles_lock);
	td->io_ops_data = handle;
	return !handle;
}

static void engine_cleanup(struct thread_data *td)
{
	struct handle *handle = td->io_ops_data, **link = &handles;
	int err;

	if (!handle)
		return;
	td->io_ops_data = NULL;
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

static enum fio_q_status engine_queue(struct thread_data *td, struct io_u *io)
{
	struct pmraid *vol = ((struct handle *)td->io_ops_data)->vol;
	const struct job_options *job = td->eo;
	unsigned flags =
		(job->atomic ? PMRAID_WRITE_ATOMIC : 0) | (job->fresh ? PMRAID_WRITE_FRESH : 0);
	int err = 0;

	/* The rest are syncs, with nothing to do: a write is durable when it returns. */
	if (io->ddir == DDIR_READ)
		err = pmraid_read(vol, io->xfer_buf, io->xfer_buflen, io->offset);
	else if (io->ddir == DDIR_WRITE)
		err = pmraid_write(vol, io->xfer_buf, io->xfer_buflen, io->offset, flags);
	else if (io->ddir == DDIR_TRIM)
		err = pmraid_zero(vol, io->xfer_buflen, io->offset, flags);
	if (err)
		log_err("pmraid: %s: %s\n", td->o.name, pmraid_errormsg());
	io->error = (unsigned)-err;
	return FIO_Q_COMPLETED;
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
	.flags = FIO_SYNCIO | FIO_DISKLESSIO | FIO_NOEXTEND | FIO_NODISKUTIL,
	.setup = engine_setup,
	.init = engine_init,
	.cleanup = engine_cleanup,
	.queue = engine_queue,
	.open_file = engine_skip_file,
	.close_file = engine_skip_file,
	.invalidate = engine_skip_file,
	.unlink_file = engine_skip_file,
	.options = options,
	.option_struct_size = sizeof(struct job_options),
};

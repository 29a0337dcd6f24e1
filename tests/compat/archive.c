/* SPDX-License-Identifier: BSD-3-Clause */
#include "archive.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "check.h"
#include "process.h"
#include "scratch.h"

struct job {
	char archive[4096];
	const char *dir;
	archive_maker *make;
	const void *arg;
};

static struct job job_for(const char *name, const char *dir)
{
	struct job job = { .dir = dir };

	(void)snprintf(job.archive, sizeof(job.archive), "%s/%s.tar.xz", VOLUMES_DIR, name);
	return job;
}

static int run_maker(void *arg)
{
	const struct job *job = arg;

	job->make(job->dir, job->arg);
	return 0;
}

/* tar looks for zeros only in a file that has holes already, and members are allocated in full. */
static int pack(void *arg)
{
	const struct job *job = arg;
	const struct path sparse = path_join(job->dir, "sparse");
	glob_t files;

	assert_int_equal(glob(path_join(job->dir, "*").text, 0, NULL, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		file_copy(files.gl_pathv[i], sparse.text);
		assert_sys(rename(sparse.text, files.gl_pathv[i]));
	}
	return execlp("tar", "tar", "--sparse", "--hole-detection=raw", "--sort=name", "--owner=0",
		      "--group=0", "--numeric-owner", "--mtime=@0", "-cJf", job->archive, "-C",
		      job->dir, ".", NULL);
}

bool archive_add(const char *name, archive_maker *make, const void *arg, bool killed)
{
	const struct path dir = scratch_make(NULL);
	struct job job = job_for(name, dir.text);
	bool made = file_exists(job.archive);

	job.make = make;
	job.arg = arg;
	if (!made) {
		made = child_run(run_maker, &job) == (killed ? -SIGKILL : 0) &&
		       !child_run(pack, &job);
		printf("%s %s\n", made ? "Made" : "Could not make", job.archive);
		(void)fflush(stdout);
	}
	scratch_remove(dir.text);
	return made;
}

static int unpack(void *arg)
{
	const struct job *job = arg;

	return execlp("tar", "tar", "--no-same-owner", "-xmJf", job->archive, "-C", job->dir, NULL);
}

void archive_unpack(const char *name, const char *dir)
{
	struct job job = job_for(name, dir);

	assert_int_equal(child_run(unpack, &job), 0);
}

// SPDX-License-Identifier: BSD-3-Clause
#include "scratch.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"

int scratch_make(struct scratch *scratch, const char *parent)
{
	sigset_t held;

	sigfillset(&held);
	sigdelset(&held, SIGBUS); /* faults cannot wait */
	sigdelset(&held, SIGSEGV);
	pthread_sigmask(SIG_BLOCK, &held, &scratch->old_mask);

	if (snprintf(scratch->path, sizeof(scratch->path), "%s/pmraid-bench.XXXXXX", parent) >=
	    (int)sizeof(scratch->path))
		errno = ENAMETOOLONG;
	else if (mkdtemp(scratch->path))
		return 0;
	complain("cannot make files in %s: %s; name another directory with --dir", parent,
		 strerror(errno));
	pthread_sigmask(SIG_SETMASK, &scratch->old_mask, NULL);
	return -1;
}

/* Whatever this misses, the rmdir() that follows reports. */
static void unlink_files(const char *path)
{
	DIR *dir = opendir(path);
	const struct dirent *entry;
	int fd;

	if (!dir)
		return;
	fd = dirfd(dir);
	while (fd >= 0 && (entry = readdir(dir)))
		if (entry->d_name[0] != '.')
			unlinkat(fd, entry->d_name, 0);
	closedir(dir);
}

int scratch_remove(struct scratch *scratch)
{
	int err;

	unlink_files(scratch->path);
	err = rmdir(scratch->path);
	if (err)
		complain("cannot remove %s: %s; remove it by hand", scratch->path, strerror(errno));
	pthread_sigmask(SIG_SETMASK, &scratch->old_mask, NULL);
	return err;
}

bool scratch_interrupted(void)
{
	static const int fatal[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	struct sigaction action;
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < sizeof(fatal) / sizeof(fatal[0]); i++)
		if (sigismember(&pending, fatal[i]) && !sigaction(fatal[i], NULL, &action) &&
		    action.sa_handler != SIG_IGN)
			return true;
	return false;
}

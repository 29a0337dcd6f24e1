/* SPDX-License-Identifier: BSD-3-Clause */
#include "hook.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "message.h"
#include "progress.h"

/* A run that hangs must not keep the next alarm from being raised. */
#define PATIENCE_SECONDS 30
#define FAREWELL_SECONDS 5
#define FAREWELL_POLL_MS 10

struct call {
	STAILQ_ENTRY(call) link;
	char name[32], uuid[PMRAID_UUID_BYTES], slot[16];
	char path[];
};

static STAILQ_HEAD(, call) queue = STAILQ_HEAD_INITIALIZER(queue);
static char program[PATH_MAX + 2]; /* empty if there is none */
static pid_t running;		   /* the run that the queue waits for, or 0 */
static double running_since;

bool hook_set(const char *path)
{
	struct stat status;

	if (stat(path, &status) || access(path, X_OK)) {
		complain("--program: cannot run '%s': %s; give the path of an executable file",
			 path, strerror(errno));
		return false;
	}
	if (!S_ISREG(status.st_mode)) {
		complain("--program: '%s' is not a file; give the path of an executable one", path);
		return false;
	}
	signal(SIGCHLD, SIG_DFL); /* if it were ignored, no run could be waited for */
	/* A script's interpreter would take a leading dash for an option. */
	snprintf(program, sizeof(program), "%s%s", path[0] == '-' ? "./" : "", path);
	return true;
}

void hook_queue(const struct notice *notice)
{
	size_t path_bytes = strlen(notice->event->path) + 1;
	struct call *call;

	if (!program[0])
		return;
	call = must_have(calloc(1, sizeof(*call) + path_bytes));
	snprintf(call->name, sizeof(call->name), "%s", notice->name);
	snprintf(call->uuid, sizeof(call->uuid), "%s", notice->uuid);
	if (notice->event->slot != PMRAID_NO_SLOT)
		snprintf(call->slot, sizeof(call->slot), "%u", notice->event->slot);
	memcpy(call->path, notice->event->path, path_bytes);
	STAILQ_INSERT_TAIL(&queue, call, link);
}

/* The program's output goes to standard error, so that standard output holds only events. */
static int spawn(pid_t *pid, struct call *call)
{
	char *argv[] = { program, call->name, call->uuid, call->slot, call->path, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t ignored;
	int error;

	sigemptyset(&ignored);
	sigaddset(&ignored, SIGPIPE);
	sigaddset(&ignored, SIGXFSZ);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &ignored);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
	posix_spawn_file_actions_init(&actions);
	error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	if (!error)
		error = posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	if (!error)
		error = posix_spawn(pid, program, &actions, &attributes, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return error;
}

static void collect(void)
{
	pid_t pid;
	int how;

	while ((pid = waitpid(-1, &how, WNOHANG)) > 0) {
		if (WIFSIGNALED(how))
			complain("%s was killed by signal %d", program, WTERMSIG(how));
		else if (WEXITSTATUS(how))
			complain("%s exited with status %d", program, WEXITSTATUS(how));
		if (pid == running)
			running = 0;
	}
	if (running && now_seconds() - running_since > PATIENCE_SECONDS) {
		complain("%s is still running after %d seconds; later events no longer wait for it",
			 program, PATIENCE_SECONDS);
		running = 0;
	}
}

bool hook_advance(void)
{
	if (!program[0])
		return false;
	collect();
	while (!running && !STAILQ_EMPTY(&queue)) {
		struct call *call = STAILQ_FIRST(&queue);
		pid_t pid = 0;
		int error = spawn(&pid, call);

		if (error == EAGAIN || error == ENOMEM || error == ETXTBSY)
			return true; /* these errors are temporary */
		if (error)
			complain("cannot run %s for %s: %s", program, call->name, strerror(error));
		running = error ? 0 : pid;
		running_since = now_seconds();
		STAILQ_REMOVE_HEAD(&queue, link);
		free(call);
	}
	return running != 0;
}

void hook_finish(void)
{
	double deadline = now_seconds() + FAREWELL_SECONDS;

	while (hook_advance() && now_seconds() < deadline)
		poll(NULL, 0, FAREWELL_POLL_MS);
	for (const struct call *call = STAILQ_FIRST(&queue); call; call = STAILQ_NEXT(call, link))
		complain("stopping before %s could be run for %s", program, call->name);
}

// SPDX-License-Identifier: BSD-3-Clause
#include "workers.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/message.h"
#include "cli/report.h"

/* The argv[0] of a worker. Its standard output takes its structs, as they are in memory. */
static char worker_name[] = "pmraid-bench (worker)";

static char **worker_argv;
static bool worker;

void workers_init(int argc, char **argv)
{
	worker = !strcmp(argv[0], worker_name);
	if (worker)
		prctl(PR_SET_NAME, "pmraid-bench"); /* or top and perf would call it "exe" */
	worker_argv = must_have(calloc((size_t)argc + 1, sizeof(*argv)));
	memcpy(worker_argv, argv, (size_t)argc * sizeof(*argv));
	worker_argv[0] = worker_name;
}

bool is_worker(void)
{
	return worker;
}

int worker_hand_over(const struct run *run, const struct trials *trials)
{
	fwrite(&run->volume, sizeof(run->volume), 1, stdout);
	fwrite(trials->list, sizeof(*trials->list), trials->count, stdout);
	return report_flush() ? 0 : -1;
}

/* A worker whose parent is killed gets SIGTERM, which lets it remove its files. */
static _Noreturn void become_worker(int output, pid_t parent, const sigset_t *mask)
{
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent)
		_exit(STATUS_FAILED);
	sigprocmask(SIG_SETMASK, mask, NULL);
	if (dup2(output, STDOUT_FILENO) >= 0)
		execv("/proc/self/exe", worker_argv);
	complain("cannot run /proc/self/exe: %s; mount /proc, or give --processes 1",
		 strerror(errno));
	_exit(STATUS_FAILED);
}

/* Passes each of the blocked @signals on to the worker, and leaves it pending for this process. */
static int await_worker(pid_t pid, sigset_t signals)
{
	int status = 0;

	while (!waitpid(pid, &status, WNOHANG)) {
		int signo = sigwaitinfo(&signals, NULL);

		if (signo < 0 || signo == SIGCHLD)
			continue;
		kill(pid, signo);
		sigdelset(&signals, signo);
		(void)raise(signo);
	}
	return status;
}

/* A signal ends this process only when the worker and its files have gone. */
static int run_worker(int output)
{
	static const int awaited[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	pid_t parent = getpid(), pid;
	sigset_t signals, old_mask;
	int status = 0;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(awaited); i++)
		sigaddset(&signals, awaited[i]);
	signal(SIGCHLD, SIG_DFL); /* if it were ignored, the worker's status would be lost */
	sigprocmask(SIG_BLOCK, &signals, &old_mask);
	pid = fork();
	if (!pid)
		become_worker(output, parent, &old_mask);
	if (pid > 0)
		status = await_worker(pid, signals);
	else
		complain("cannot start a process: %s; give --processes 1", strerror(errno));
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
	if (WIFSIGNALED(status))
		complain("a measuring process ended with \"%s\"; %s", strsignal(WTERMSIG(status)),
			 WTERMSIG(status) == SIGKILL
				 ? "if memory ran out, choose a smaller --working-set"
				 : "to debug it, give --processes 1");
	return pid < 0 || status ? -1 : 0;
}

static int collect(struct volume_facts *volume, struct trial *found, unsigned count)
{
	int output = memfd_create("results", MFD_CLOEXEC), err;
	size_t bytes = count * sizeof(*found);

	if (output < 0) {
		complain("cannot make a file for the results: %s; give --processes 1",
			 strerror(errno));
		return -1;
	}
	err = run_worker(output);
	if (!err && (pread(output, volume, sizeof(*volume), 0) != sizeof(*volume) ||
		     pread(output, found, bytes, sizeof(*volume)) != (ssize_t)bytes)) {
		complain("a measuring process left no results; give --processes 1");
		err = -1;
	}
	close(output);
	return err;
}

/* One trial, and what each worker found for it. */
struct findings {
	struct trial *trial;
	const struct trial *found[MAX_PROCESSES];
	unsigned count;
};

/* @figure is a field of the trial. Return: the summary of that field in the findings. */
static struct summary across(const struct findings *findings, const double *figure)
{
	ptrdiff_t offset = (const char *)figure - (const char *)findings->trial;
	double values[MAX_PROCESSES];

	for (unsigned i = 0; i < findings->count; i++)
		memcpy(&values[i], (const char *)findings->found[i] + offset, sizeof(*values));
	return summarise(values, findings->count);
}

static void merge(const struct findings *findings)
{
	struct trial *trial = findings->trial;

	trial->ratio = across(findings, &trial->ratio.median);
	trial->baseline_ratio = across(findings, &trial->baseline_ratio.median);
	trial->stored_bytes = across(findings, &trial->stored_bytes).median;
	trial->fences = across(findings, &trial->fences).median;
	for (struct side_result *side = trial->sides; side < trial->sides + SIDE_COUNT; side++) {
		side->bytes_per_second = across(findings, &side->bytes_per_second.median);
		side->gain = across(findings, &side->gain.median);
		side->p50_ns = across(findings, &side->p50_ns).median;
		side->p999_ns = across(findings, &side->p999_ns).median;
		side->longest_ns = across(findings, &side->longest_ns).median;
		side->neighbour_bytes_per_second =
			across(findings, &side->neighbour_bytes_per_second).median;
	}
}

int workers_run(struct run *run, const struct trials *trials)
{
	size_t count = trials->count;
	struct trial *found = must_have(calloc(run->processes * count, sizeof(*found)));
	int err = 0;

	for (unsigned process = 0; process < run->processes && !err; process++)
		err = collect(&run->volume, found + process * count, trials->count);
	for (size_t i = 0; i < count && !err; i++) {
		struct findings findings = { .trial = &trials->list[i], .count = run->processes };

		for (unsigned process = 0; process < run->processes; process++)
			findings.found[process] = &found[process * count + i];
		findings.trial->measured = found[i].measured;
		findings.trial->checked_bytes = found[i].checked_bytes;
		merge(&findings);
	}
	free(found);
	return err;
}

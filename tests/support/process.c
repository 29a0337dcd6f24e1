/* SPDX-License-Identifier: BSD-3-Clause */
#include "process.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

pid_t child_start(int (*body)(void *arg), void *arg)
{
	pid_t child;

	assert_sys(fflush(NULL));
	child = assert_sys(fork());
	if (child)
		return child;
	/* Otherwise cmocka would catch a failure and run the remaining tests in the child too. */
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	(void)signal(SIGSEGV, SIG_DFL);
	_exit(body(arg));
}

int child_wait(pid_t child)
{
	int status;

	assert_sys(waitpid(child, &status, 0));
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

int child_run(int (*body)(void *arg), void *arg)
{
	return child_wait(child_start(body, arg));
}

unsigned count_descriptors(void)
{
	DIR *dir = opendir("/proc/self/fd");
	unsigned count = 0;

	if (!dir)
		fail_test("cannot list /proc/self/fd");
	while (readdir(dir))
		count++;
	closedir(dir);
	return count;
}

unsigned count_mappings(const char *text)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	unsigned count = 0;
	char line[1024];

	if (!maps)
		fail_test("cannot read /proc/self/maps");
	while (fgets(line, sizeof(line), maps))
		count += strstr(line, text) != NULL;
	(void)fclose(maps);
	return count;
}

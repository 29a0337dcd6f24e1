/* SPDX-License-Identifier: BSD-3-Clause */
#include "machine_check.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DEADLINE_SECONDS 120

struct poison_report report;
struct program_signals program;

/* The start of the first mapping whose line has @text, and that holds @within unless it is NULL. */
static char *find_mapping(const char *text, const char *within)
{
	int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC); /* fopen() is not for handlers */
	char maps[256 * KIB];
	void *found = NULL;
	size_t len = 0;
	char *rest;

	for (ssize_t got; (got = read(fd, maps + len, sizeof(maps) - 1 - len)) > 0;)
		len += (size_t)got;
	close(fd);
	maps[len] = '\0';
	for (char *line = strtok_r(maps, "\n", &rest); line && !found;
	     line = strtok_r(NULL, "\n", &rest)) {
		void *start;
		void *end;

		if (strstr(line, text) && sscanf(line, "%p-%p", &start, &end) == 2 &&
		    (!within || (within >= (char *)start && within < (char *)end)))
			found = start;
	}
	return found;
}

/* Plays both Linux, which reports a machine check as `report` says, and the program. */
static void on_sigbus(int signo, siginfo_t *info, void *context)
{
	if (info->si_code == BUS_ADRERR && report.address &&
	    find_mapping("memfd:poison", info->si_addr)) {
		info->si_code = BUS_MCEERR_AR;
		info->si_addr = report.address - (uintptr_t)report.address % (1UL << report.shift);
		info->si_addr_lsb = report.shift;
		report.count++;
	}
	if (pmraid_handle_sigbus(info, context))
		return;
	if (info->si_code == BUS_MCEERR_AO) {
		program.warnings++;
		return;
	}
	program.address = info->si_addr;
	program.code = info->si_code;
	if (program.awaited)
		siglongjmp(program.back, 1);
	(void)signal(signo, SIG_DFL);
}

void report_at(const void *address, short shift)
{
	report.address = (char *)address;
	report.shift = shift;
	report.count = 0;
}

bool load_reaches_the_program(const void *address)
{
	volatile bool reached = true;

	program.awaited = true;
	if (!sigsetjmp(program.back, 1)) {
		(void)*(const volatile char *)address;
		reached = false;
	}
	program.awaited = false;
	return reached;
}

void start_reporting(struct fixture *fix, uint64_t flags)
{
	struct sigaction action = { .sa_sigaction = on_sigbus, .sa_flags = SA_SIGINFO };

	alarm(DEADLINE_SECONDS); /* a load that faults for ever ends the test */
	report_at(NULL, 0);
	program.warnings = 0;
	assert_sys(sigaction(SIGBUS, &action, NULL));
	assert_ok(fixture_try_create(fix, flags | PMRAID_OPEN_NO_SIGBUS_HANDLER));
	model_write(fix, HUGE_BYTES, 0, 0);
}

char *in_member(const char *path, uint64_t at)
{
	char *base = find_mapping(path, NULL);

	if (!base)
		fail_test("%s is not mapped", path);
	return base + at;
}

void warn_of(const void *address, short shift)
{
	siginfo_t info = { .si_signo = SIGBUS, .si_code = BUS_MCEERR_AO };

	info.si_addr = (char *)address - (uintptr_t)address % (1UL << shift);
	info.si_addr_lsb = shift;
	assert_sys(syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), SIGBUS, &info));
}

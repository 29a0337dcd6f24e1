/* SPDX-License-Identifier: BSD-3-Clause */
#include "application.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

bool live;
static struct job application;

int enter_offline(void **state)
{
	live = false;
	return enter_scratch(state);
}

int enter_live(void **state)
{
	live = true;
	return enter_scratch(state);
}

int leave_application(void **state)
{
	if (application.pid) {
		kill(application.pid, SIGKILL);
		waitpid(application.pid, NULL, 0);
		application.pid = 0;
	}
	return leave_scratch(state);
}

void fill_volume(const char *level, const char *names)
{
	make_random_file("data", 4 * MIB);
	run(0, "(cd v && pmraid create --level %s --size 32M %s) && pmraid write v < data", level,
	    names);
	hold_if_live();
}

void await_success(const char *command)
{
	run(0, "n=0; until %s; do n=$((n + 1)); [ $n -lt 750 ] || exit 1; sleep 0.02; done",
	    command);
}

void await_detail(const char *words)
{
	char command[256];

	snprintf(command, sizeof(command), "pmraid detail --json v 2>&1 | grep -qF '%s'", words);
	await_success(command);
}

void hold(void)
{
	application = start("v=$PWD/v; cd / && exec pmraid write --degraded \"$v\"");
	await_detail("\"live\": true");
}

void tell(const char *order)
{
	feed(&application, order);
	feed(&application, "\n");
	await_success("test -e done");
	run(0, "cat done && rm done");
}

void hold_for_maps(void)
{
	application = start("exec mapping-application v");
	tell("map");
	assert_string_equal(out, "ok\n");
}

void hold_if_live(void)
{
	if (live)
		hold();
}

static void end_application(int signal)
{
	struct job job = application;

	if (!job.pid)
		return;
	application.pid = 0;
	assert_return_code(kill(job.pid, signal), 0);
	finish(&job, KILLED_BY(signal));
}

void release(void)
{
	end_application(SIGTERM);
}

void kill_application(void)
{
	end_application(SIGKILL);
}

void end_input(struct job *job)
{
	close(job->input);
	job->input = -1;
	finish(job, 0);
}

void assert_data_on(const char *members)
{
	release();
	run(0, "pmraid read --degraded --length 4M %s | cmp - data", members);
}

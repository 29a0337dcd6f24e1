/* SPDX-License-Identifier: BSD-3-Clause */
#include "kill.h"

#include <signal.h>
#include <time.h>

#include "report.h"
#include "workers.h"
#include "writer.h"

/* The longest delay from each moment, which is roughly how long what follows it takes. */
static const unsigned longest_us[MOMENT_COUNT] = {
	[MOMENT_OPEN] = 8000,		[MOMENT_TRAFFIC] = 8000, [MOMENT_ACCIDENT] = 4000,
	[MOMENT_AFTER_ACCIDENT] = 1000, [MOMENT_REPAIR] = 16000, [MOMENT_REBUILD] = 64000,
	[MOMENT_CLOSE] = 500,
};

static enum moment chosen = MOMENT_COUNT;
static timer_t timer;
static struct itimerspec left;
static unsigned holds;

static void arm(enum moment moment)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	long us = 1 + pick(longest_us[moment] >> pick(4));

	if (shared->kill_armed)
		return;
	note("the kill comes in %ld us", us);
	assert_sys(timer_create(CLOCK_MONOTONIC, &event, &timer));
	left.it_value.tv_nsec = us * 1000;
	shared->kill_armed = true;
	workers_hurry(true);
	if (!holds)
		assert_sys(timer_settime(timer, 0, &left, NULL));
}

void kill_plan(enum moment moment)
{
	chosen = moment;
}

void kill_point(enum moment moment)
{
	shared->moment = moment;
	if (moment == chosen)
		arm(moment);
}

void kill_hold(void)
{
	if (holds++ || !shared->kill_armed)
		return;
	assert_sys(timer_settime(timer, 0, &(struct itimerspec){ 0 }, &left));
	/* A timer that was just due may have no time left, and zero would not start it. */
	left.it_value.tv_nsec |= 1;
}

void kill_release(void)
{
	if (!--holds && shared->kill_armed)
		assert_sys(timer_settime(timer, 0, &left, NULL));
}

void await_kill(void)
{
	arm(MOMENT_TRAFFIC);
	for (;;)
		nap_us(1000);
}

/* SPDX-License-Identifier: BSD-3-Clause */
#include "holder.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "process.h"

#define TRIES 3

struct script {
	const struct fixture *fix;
	const char *parameters, *first, *last;
	int ends[2];
};

static int hold(void *arg)
{
	const struct script *script = arg;
	sqlite3 *db = connect_volume(script->fix, script->parameters);
	char byte = 0;

	assert_sys(prctl(PR_SET_PDEATHSIG, SIGKILL));
	close(script->ends[0]);
	run_sql(db, "%s", script->first);
	assert_int_equal(write(script->ends[1], &byte, 1), 1);
	assert_int_equal(read(script->ends[1], &byte, 1), 1);
	run_sql(db, "%s", script->last);
	disconnect(db);
	return 0;
}

struct holder holder_start(const struct fixture *fix, const char *parameters, const char *first,
			   const char *last)
{
	struct script script = { fix, parameters, first, last, { -1, -1 } };
	struct holder holder;
	char byte;

	assert_sys(socketpair(AF_UNIX, SOCK_STREAM, 0, script.ends));
	holder = (struct holder){ child_start(hold, &script), script.ends[0] };
	close(script.ends[1]);
	assert_int_equal(read(holder.orders, &byte, 1), 1);
	return holder;
}

static void reap(struct holder *holder, int status)
{
	assert_int_equal(child_wait(holder->pid), status);
	close(holder->orders);
	holder->pid = 0;
}

void holder_close(struct holder *holder)
{
	assert_int_equal(write(holder->orders, "", 1), 1);
	reap(holder, 0);
}

void holder_kill(struct holder *holder)
{
	assert_sys(kill(holder->pid, SIGKILL));
	reap(holder, -SIGKILL);
}

struct holder hold_new(struct fixture *fix, const char *first)
{
	make_volume(fix, PMRAID_LEVEL_1, 2);
	return holder_start(fix, "", first, ADD);
}

int close_holder(void *holder, int tries)
{
	if (tries == TRIES)
		holder_close(holder);
	return tries <= TRIES;
}

/* SPDX-License-Identifier: BSD-3-Clause */
#include "targets.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "injury.h"
#include "process.h"
#include "report.h"

struct start {
	const struct server *server;
	int ready;
};

static struct path key_file(const struct server *server)
{
	return path_join(server->dir.text, "key");
}

void target_init(struct server *server)
{
	uint64_t random[5];

	assert_int_equal(getrandom(random, sizeof(random), 0), sizeof(random));
	file_resize(key_file(server).text, 4 * sizeof(*random));
	file_write(key_file(server).text, random + 1, 4 * sizeof(*random), 0);
	assert_sys(chmod(key_file(server).text, 0600));
	/* Over sockets an address is only a name, which no run beside this one may have. */
	server->listen = format_text("chaos-%" PRIx64 ":7471", random[0]);
	server->uri =
		format_text("rdma://%s?key-file=%s&method=%s&initiator=chaos", server->listen.text,
			    key_file(server).text, shared->plan.shape->method);
}

/* The initiator's name comes last. */
struct path target_uri_for_another(unsigned slot)
{
	return format_text("%s-standby", shared->uris[slot].text);
}

static void note_line(void *arg, const char *message)
{
	(void)arg;
	note("target: %s", message);
}

static int serve(void *arg)
{
	const struct start *start = arg;
	const struct path key = key_file(start->server);
	const struct pmraid_target_opts opts = { .sz = sizeof(opts),
						 .flags = PMRAID_TARGET_DDIO_OFF,
						 .listen = start->server->listen.text,
						 .key_file = key.text,
						 .log = note_line };
	struct pmraid_target *target;

	assert_sys(prctl(PR_SET_PDEATHSIG, SIGKILL));
	sigbus_setup();
	assert_ok(pmraid_target_open(&target, start->server->file.text, &opts));
	assert_int_equal(write(start->ready, "", 1), 1);
	assert_ok(pmraid_target_serve(target, -1));
	return 1;
}

void target_start(struct server *server)
{
	int ready[2];
	char byte;

	assert_sys(pipe2(ready, O_CLOEXEC));
	server->pid = child_start(serve, &(struct start){ server, ready[1] });
	close(ready[1]);
	assert_int_equal(read(ready[0], &byte, 1), 1);
	close(ready[0]);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Starts one writer after another, and runs their servers. It never opens the volume itself. */
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../member/nbd/server.h"
#include "outages.h"
#include "process.h"
#include "report.h"
#include "stages.h"
#include "targets.h"
#include "tmpfs.h"
#include "writer.h"
#include "writes.h"

/* A run goes on until it has done a little of everything, for at most this many more writers. */
#define MOST_EXTRA_WRITERS 300
#define MODEL_BYTES (MOST_SLOTS * LARGEST_MEMBER_BYTES)
#define JOURNAL_BYTES (JOURNAL_EXTENTS * sizeof(struct journal_entry))

struct shared *shared;

static struct path scratch;
static struct server servers[MOST_SLOTS];
static enum server_state server_states[MOST_SLOTS];

struct start {
	void (*stage)(void);
	int sockets[2];
};

static void *share(size_t bytes)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		fail_test("cannot map %zu bytes", bytes);
	return memory;
}

static struct path make_directory(const char *name)
{
	struct path path = path_join(scratch.text, name);

	assert_sys(mkdir(path.text, 0700));
	return path;
}

static void set_up(const struct plan *plan)
{
	char real[PATH_MAX];

	/* The library reports members by their real paths. */
	assert_non_null(realpath(scratch_make(plan->shape->directory).text, real));
	scratch = format_text("%s", real);
	shared = share(sizeof(*shared));
	shared->model = share(MODEL_BYTES);
	shared->journal.model = share(MODEL_BYTES);
	shared->journal.entries = share(JOURNAL_BYTES);
	shared->plan = *plan;
	shared->traits = shape_traits(plan->shape);
	shared->top = scratch;
	if (has_traits(FILLABLE) && !tmpfs_mount(scratch.text, TMPFS_BYTES)) {
		print_message("  cannot mount a tmpfs, so the file system is never full\n");
		shared->traits &= ~(unsigned)FILLABLE;
	}
	shared->home = make_directory("volume");
	shared->away = make_directory("away");
	shared->images = make_directory("images");
	shared->backup = path_join(scratch.text, "backup");
	shared->trace.began_ns = now_ns();
	for (unsigned slot = 0; slot < slot_count(); slot++) {
		if (!is_remote(slot))
			continue;
		server_init(&servers[slot], format_text("%s/far%u", scratch.text, slot).text);
		if (has_traits(OVER_RDMA))
			target_init(&servers[slot]);
		server_states[slot] = SERVER_DOWN;
		shared->uris[slot] = servers[slot].uri;
		shared->exports[slot] = servers[slot].file;
	}
}

int chaos_clean_up(void **state)
{
	(void)state;
	for (unsigned slot = 0; slot < MOST_SLOTS; slot++)
		server_free(&servers[slot]);
	if (shared && has_traits(FILLABLE))
		assert_sys(umount2(scratch.text, MNT_DETACH));
	if (*scratch.text)
		scratch_remove(scratch.text);
	if (shared) {
		munmap(shared->model, MODEL_BYTES);
		munmap(shared->journal.model, MODEL_BYTES);
		munmap(shared->journal.entries, JOURNAL_BYTES);
		munmap(shared, sizeof(*shared));
	}
	*scratch.text = '\0';
	shared = NULL;
	return 0;
}

/* Brings the servers into the states that the writer has asked for. */
static void update_servers(void)
{
	for (unsigned slot = 0; slot < slot_count(); slot++) {
		enum server_state wanted = shared->servers[slot];

		if (!is_remote(slot) || wanted == server_states[slot])
			continue;
		if (wanted == SERVER_DOWN)
			server_kill(&servers[slot]);
		else if (wanted == SERVER_FROZEN)
			server_freeze(&servers[slot]);
		else if (server_states[slot] == SERVER_FROZEN)
			server_thaw(&servers[slot]);
		else if (has_traits(OVER_RDMA))
			target_start(&servers[slot]);
		else
			server_start(&servers[slot], ONE_THREAD);
		server_states[slot] = wanted;
	}
}

static int writer_main(void *arg)
{
	const struct start *start = arg;
	uint64_t shape = (uint64_t)(shared->plan.shape - chaos_shapes);

	assert_sys(prctl(PR_SET_PDEATHSIG, SIGKILL));
	/* The library must not find cmocka's handler there, and pass faults on to it. */
	sigbus_setup();
	close(start->sockets[0]);
	writer.parent_socket = start->sockets[1];
	writer.rng = rng_stream(shape << 32 | shared->writer_number);
	start->stage();
	return 0;
}

/* Answers set_server() until the writer ends, or has added nothing to the trace for too long. */
static void serve(int socket)
{
	for (;;) {
		struct pollfd request = { .fd = socket, .events = POLLIN };
		unsigned lines = shared->trace.line_count;
		char token;

		if (!assert_sys(poll(&request, 1, HANG_MS * 3 / 2))) {
			if (lines != shared->trace.line_count)
				continue;
			record_finding(FOUND_HANG, "the writer hangs");
			return;
		}
		if (read(socket, &token, 1) != 1)
			return;
		update_servers();
		(void)send(socket, &token, 1, MSG_NOSIGNAL);
	}
}

static void run_writer(void (*stage)(void))
{
	struct start start = { .stage = stage };
	pid_t child;
	int status;

	if (shared->finding)
		return;
	shared->writer_number++;
	shared->kill_armed = false;
	update_servers();
	assert_sys(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, start.sockets));
	child = child_start(writer_main, &start);
	close(start.sockets[1]);
	serve(start.sockets[0]);
	close(start.sockets[0]);
	if (shared->finding == FOUND_HANG)
		kill(child, SIGKILL);
	status = child_wait(child);

	shared->crashed = status == -SIGKILL && shared->kill_armed;
	if (shared->crashed) {
		note("killed");
		shared->counts.kills++;
		shared->counts.kills_at[shared->moment]++;
		shared->counts.kills_while_degraded += slots_out() != 0;
	} else if (status) {
		record_finding(FOUND_DEATH, "the writer ended with %s %d",
			       status < 0 ? "signal" : "status", abs(status));
	}
}

/* Return: what the run has yet to do, or NULL. */
static const char *still_to_do(void)
{
	const struct counts *counts = &shared->counts;

	for (unsigned i = 0; i < accident_count; i++)
		if (is_planned(&accidents[i]) && !counts->accidents[i])
			return accidents[i].name;
	for (unsigned i = 0; i < write_kind_count; i++)
		if (has_traits(write_kinds[i].needs) && !counts->writes[i])
			return write_kinds[i].name;
	if (!counts->racing_reads)
		return "a read that races a write";
	if (has_traits(MAPPABLE) && !counts->map_reads)
		return "a load from a map";
	if (shared->plan.kills && !counts->cut_writes)
		return "a kill in a write";
	if (!test_is_long() || shared->plan.kills < 50)
		return NULL;
	if (!counts->cut_atomic_writes || !counts->torn_writes)
		return "a kill in an atomic write, and one that tears a plain one";
	if (has_traits(REDUNDANT) && !counts->kills_while_degraded)
		return "a kill while degraded";
	return NULL;
}

enum finding chaos_run(const struct plan *plan)
{
	(void)test_seed(); /* The writers inherit it. */
	set_up(plan);
	run_writer(stage_create);
	if (slots_out())
		run_writer(stage_fill);
	if (plan->leak_rounds)
		run_writer(stage_leaks);
	while (!shared->finding && shared->counts.kills < plan->kills)
		run_writer(stage_kill);
	for (unsigned extra = 0; extra < MOST_EXTRA_WRITERS && still_to_do(); extra++)
		run_writer(stage_kill);
	run_writer(stage_final);
	if (still_to_do())
		record_finding(FOUND_TOO_LITTLE, "the run never came to this: %s", still_to_do());
	return shared->finding;
}

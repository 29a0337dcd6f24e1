/* SPDX-License-Identifier: BSD-3-Clause */
/* nbdkit with the plugin as the volume's holder, and a client of it. */
#include <fcntl.h>
#include <libnbd.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process.h"
#include "trial.h"

#define WRITES 4
#define MOST_BYTES (64 * KIB)
/* At each end, where the trial's writes are. */
#define CHECKED_BYTES (640 * KIB)
#define OWN_WORDS 12

static pid_t server;
static struct nbd_handle *client;
static struct path socket_file, log_file;

/* What the server has logged is the message. */
static bool refused_in_log(struct trial *trial, const char *code)
{
	char log[sizeof(trial->refusal.message)] = "";
	size_t len = file_size(log_file.text);

	file_read(log_file.text, log, len < sizeof(log) ? len : sizeof(log) - 1, 0);
	return refused(trial, code, log);
}

static void spawn_server(struct trial *trial, bool readonly, const char *pid_file)
{
	struct path timeout = format_text("timeout=%ums", PATIENCE_MS);
	const char *words[OWN_WORDS + MOST_NAMES + 1] = {
		"nbdkit",
		"--foreground",
		"--threads=1",
		"--unix",
		socket_file.text,
		"--pidfile",
		pid_file,
		PLUGIN,
		timeout.text,
		readonly ? "readonly=true" : "readonly=false",
		trial->lacks_member ? "degraded=true" : "degraded=false",
		has(trial, &atomic_writes) ? "atomic=blocks" : "atomic=false",
	};
	const char *environment[] = { "LD_LIBRARY_PATH=" LIBRARY_DIR, NULL };
	int log = assert_sys(open(log_file.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
	struct path volumes[MOST_NAMES];

	for (unsigned i = 0; i < trial->names.count; i++) {
		volumes[i] = format_text("volume=%s", trial->names.at[i].text);
		words[OWN_WORDS + i] = volumes[i].text;
	}
	server = assert_sys(fork());
	if (!server) {
		if (!prctl(PR_SET_PDEATHSIG, SIGKILL) && dup2(log, STDERR_FILENO) >= 0)
			execvpe(words[0], (char **)words, (char **)environment);
		_exit(127);
	}
	close(log);
}

static void connect_client(void)
{
	nbd_close(client);
	client = nbd_create();
	assert_non_null(client);
	if (nbd_connect_unix(client, socket_file.text))
		fail_test("%s", nbd_get_error());
}

static bool start_server(struct trial *trial, bool readonly)
{
	struct path pid_file = path_join(trial->fix->dir.text, "pid");
	pid_t ended = 0;
	int status = 0;

	socket_file = path_join(trial->fix->dir.text, "socket");
	log_file = path_join(trial->fix->dir.text, "log");
	unlink(pid_file.text);
	unlink(socket_file.text);
	spawn_server(trial, readonly, pid_file.text);
	wait_until(file_exists(pid_file.text) || (ended = waitpid(server, &status, WNOHANG)));
	if (ended) {
		server = 0;
		assert_true(WIFEXITED(status));
		return refused_in_log(trial, format_text("exit %d", WEXITSTATUS(status)).text);
	}
	connect_client();
	return true;
}

/* A connection keeps the size that it was first told. */
static void follow_growth(const struct fixture *fix)
{
	if (nbd_get_size(client) < (int64_t)fix->size)
		connect_client();
	assert_int_equal(nbd_get_size(client), fix->size);
}

static bool write_bytes(struct trial *trial)
{
	static char bytes[MOST_BYTES];
	struct fixture *fix = trial->fix;

	follow_growth(fix);
	for (unsigned i = 0; i < WRITES; i++) {
		size_t len = 1 + rng_below(&fix->rng, MOST_BYTES);
		uint64_t offset = i ? rng_below(&fix->rng, CHECKED_BYTES - len) : 0;

		if (i % 2)
			offset = fix->size - len - offset;
		rng_fill(&fix->rng, bytes, len);
		if (nbd_pwrite(client, bytes, len, offset, 0))
			return refused_in_log(trial, error_name(nbd_get_errno()));
		memcpy(fix->model + offset, bytes, len);
	}
	return true;
}

static void check_bytes(struct trial *trial)
{
	static char bytes[CHECKED_BYTES];
	const struct fixture *fix = trial->fix;

	follow_growth(fix);
	for (unsigned i = 0; i < 2; i++) {
		uint64_t offset = i ? fix->size - CHECKED_BYTES : 0;

		if (nbd_pread(client, bytes, CHECKED_BYTES, offset, 0))
			fail_test("%s", nbd_get_error());
		model_compare(fix, bytes, CHECKED_BYTES, offset);
	}
}

static void stop_server(struct trial *trial)
{
	pid_t pid = server;

	(void)trial;
	if (client)
		(void)nbd_shutdown(client, 0);
	nbd_close(client);
	client = NULL;
	server = 0;
	if (pid) {
		assert_sys(kill(pid, SIGTERM));
		assert_int_equal(child_wait(pid), 0);
	}
}

const struct holder nbdkit_holder = { start_server, write_bytes, check_bytes, stop_server,
				      .is_engine = true };

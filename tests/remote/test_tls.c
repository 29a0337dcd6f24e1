/* SPDX-License-Identifier: BSD-3-Clause */
/* nbds:// with a shared key and with certificates. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "rig.h"

#define WITH_KEY "--tls=require --tls-psk=right.psk "

static atomic_uint broken_pipes;

static void put_text(const struct server *server, const char *name, const char *text)
{
	server_set_trigger(server, name, true);
	file_write(path_join(server->dir.text, name).text, text, strlen(text), 0);
}

static void name_key(struct server *server, const char *name)
{
	server->uri = format_text("nbds+unix://near@/?socket=%s/socket&tls-psk-file=%s/%s",
				  server->dir.text, server->dir.text, name);
}

static void plan_with_keys(struct rig *rig)
{
	rig_plan(rig, PMRAID_LEVEL_1, "LR");
	put_text(rig->far, "right.psk", "near:000102030405060708090a0b0c0d0e0f\n");
	put_text(rig->far, "wrong.psk", "near:0f0e0d0c0b0a09080706050403020100\n");
	name_key(rig->far, "right.psk");
}

static void exercise(struct rig *rig)
{
	assert_ok(rig_try_create(rig, 0));
	model_run(rig->fix, test_rounds(60));
	assert_mirrored(rig);
	assert_ok(rig_try_open(rig, SLOT(1), PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED));
	model_check_windows(rig->fix);
}

static void a_shared_key_works(void **state)
{
	struct rig *rig = *state;

	plan_with_keys(rig);
	rig_serve(rig, WITH_KEY);
	exercise(rig);
}

static void certtool(const struct server *server, const char *arguments)
{
	assert_int_equal(run_command(server->dir.text, format_text("certtool %s", arguments).text),
			 0);
}

static void make_authority(const struct server *server)
{
	certtool(server, "--generate-privkey --key-type=ecdsa --no-text --outfile ca-key.pem");
	certtool(server, "--generate-self-signed --load-privkey ca-key.pem --template ca.info "
			 "--no-text --outfile ca-cert.pem");
}

static void certificates_work_and_are_checked(void **state)
{
	struct rig *rig = *state;
	unsigned port;

	rig_plan(rig, PMRAID_LEVEL_1, "LR");
	put_text(rig->far, "ca.info", "cn = test\nca\ncert_signing_key\n");
	put_text(rig->far, "server.info",
		 "cn = far\nip_address = 127.0.0.1\ntls_www_server\nsigning_key\n");
	make_authority(rig->far);
	certtool(rig->far,
		 "--generate-privkey --key-type=ecdsa --no-text --outfile server-key.pem");
	certtool(rig->far, "--generate-certificate --load-privkey server-key.pem --template "
			   "server.info --load-ca-certificate ca-cert.pem --load-ca-privkey "
			   "ca-key.pem --no-text --outfile server-cert.pem");
	port = server_use_tcp(rig->far);
	rig->far->uri =
		format_text("nbds://127.0.0.1:%u?tls-certificates=%s", port, rig->far->dir.text);
	rig_serve(rig, "--tls=require --tls-certificates=.");
	exercise(rig);

	make_authority(rig->far);
	assert_refused(rig_try_open(rig, UINT64_MAX, PMRAID_OPEN_DEGRADED), EACCES);
	assert_message_has("certificates");
}

static void assert_not_admitted(struct rig *rig, const char *reason)
{
	/* Not taken for absent: the volume would go on without its far copy, over a typing error.
	 */
	assert_refused(rig_try_open(rig, UINT64_MAX, PMRAID_OPEN_DEGRADED), EACCES);
	assert_message_has(reason);
	assert_message_has(rig->far->uri.text);
}

static void bad_credentials_are_refused(void **state)
{
	struct rig *rig = *state;
	struct path plain;

	plan_with_keys(rig);
	plain = format_text("nbd+unix:///?socket=%s/socket", rig->far->dir.text);
	rig_serve(rig, WITH_KEY);
	assert_ok(rig_try_create(rig, 0));
	name_key(rig->far, "wrong.psk");
	assert_not_admitted(rig, "check the keys");
	name_key(rig->far, "missing.psk");
	assert_not_admitted(rig, "No such file");
	rig->far->uri = plain;
	assert_not_admitted(rig, "requires TLS");

	server_kill(rig->far);
	server_start(rig->far, "--tls=off");
	name_key(rig->far, "right.psk");
	assert_not_admitted(rig, "TLS");
}

static void count_broken_pipe(int signal)
{
	(void)signal;
	atomic_fetch_add(&broken_pipes, 1);
}

static void a_killed_server_raises_no_sigpipe(void **state)
{
	struct rig *rig = *state;
	sigset_t blocked;

	assert_sys(
		sigaction(SIGPIPE, &(struct sigaction){ .sa_handler = count_broken_pipe }, NULL));
	plan_with_keys(rig);
	rig_serve(rig, WITH_KEY);
	assert_ok(rig_try_create(rig, PMRAID_OPEN_NO_THREAD));
	model_write(rig->fix, MIB, 0, 0);
	/* With no thread to notice first, the next write is sure to meet the closed socket. */
	server_kill(rig->far);
	model_write(rig->fix, MIB, 0, 0);
	await_failure(rig, 1, "lost its connection");
	server_start(rig->far, WITH_KEY);
	await_health(rig);
	assert_mirrored(rig);

	load_start(&rig->load, rig->fix, SPAN_BYTES, 100 * KIB);
	load_await(&rig->load, 3);
	server_kill(rig->far);
	await_failure(rig, 1, "lost its connection");
	load_stop(&rig->load);
	fixture_close(rig->fix);
	assert_int_equal(atomic_load(&broken_pipes), 0);
	assert_int_equal(pthread_sigmask(SIG_BLOCK, NULL, &blocked), 0);
	assert_false(sigismember(&blocked, SIGPIPE));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_shared_key_works),
		RIG_TEST(certificates_work_and_are_checked),
		RIG_TEST(bad_credentials_are_refused),
		RIG_TEST(a_killed_server_raises_no_sigpipe),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

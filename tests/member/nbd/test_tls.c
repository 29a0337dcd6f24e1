/* SPDX-License-Identifier: BSD-3-Clause */
/* nbds:// with a shared key and with certificates. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process.h"
#include "rig.h"

#define WITH_KEY "--tls=require --tls-psk=right.psk "

#define WITH_CERTIFICATES "--tls=require --tls-certificates=."
#define NOBODY 65534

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

/* The server's certificate is for @address. */
static void plan_with_certificates(struct rig *rig, const char *address)
{
	rig_plan(rig, PMRAID_LEVEL_1, "LR");
	put_text(rig->far, "ca.info", "cn = test\nca\ncert_signing_key\n");
	put_text(rig->far, "server.info",
		 format_text("cn = far\nip_address = %s\ntls_www_server\nsigning_key\n", address)
			 .text);
	make_authority(rig->far);
	certtool(rig->far,
		 "--generate-privkey --key-type=ecdsa --no-text --outfile server-key.pem");
	certtool(rig->far, "--generate-certificate --load-privkey server-key.pem --template "
			   "server.info --load-ca-certificate ca-cert.pem --load-ca-privkey "
			   "ca-key.pem --no-text --outfile server-cert.pem");
}

static void name_certificates(struct server *server, unsigned port, const char *suffix)
{
	server->uri = format_text("nbds://127.0.0.1:%u?tls-certificates=%s%s", port,
				  server->dir.text, suffix);
}

static void certificates_work_and_are_checked(void **state)
{
	struct rig *rig = *state;

	plan_with_certificates(rig, "127.0.0.1");
	name_certificates(rig->far, server_use_tcp(rig->far), "");
	rig_serve(rig, WITH_CERTIFICATES);
	exercise(rig);

	make_authority(rig->far);
	assert_refused(rig_try_open(rig, UINT64_MAX, PMRAID_OPEN_DEGRADED), EACCES);
	assert_message_has("certificates");
}

static void assert_not_admitted(struct rig *rig, const char *reason)
{
	/*
	 * The member is not taken for absent, or the volume would go on without its remote copy
	 * over a typing error.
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

/* The volume is made with the waiver, and the remedy that the refusal gives opens it again. */
static void assert_needs_the_waiver(struct rig *rig, struct path uri, const char *waiver)
{
	rig->far->uri = format_text("%s%s", uri.text, waiver);
	assert_ok(rig_try_create(rig, 0));
	model_write(rig->fix, 4 * KIB, 0, 0);
	rig->far->uri = uri;
	assert_refused(rig_try_open(rig, UINT64_MAX, PMRAID_OPEN_DEGRADED), EINVAL);
	assert_message_has("cannot be verified");
	assert_message_has(waiver);
	rig->far->uri = format_text("%s%s", uri.text, waiver);
	rig_reopen(rig, 0);
	assert_mirrored(rig);
}

static void a_uri_without_certificates_is_refused(void **state)
{
	struct rig *rig = *state;
	unsigned port;

	assert_sys(setenv("HOME", rig->fix->dir.text, 1));
	if (!geteuid() && file_exists("/etc/pki/libnbd/ca-cert.pem"))
		skip();
	plan_with_certificates(rig, "127.0.0.1");
	port = server_use_tcp(rig->far);
	rig_serve(rig, WITH_CERTIFICATES);
	assert_needs_the_waiver(rig, format_text("nbds://127.0.0.1:%u", port),
				"?tls-verify-peer=false");
}

static void certificates_on_a_unix_socket_are_refused(void **state)
{
	struct rig *rig = *state;
	struct path uri;
	int result;

	plan_with_certificates(rig, "127.0.0.1");
	rig_serve(rig, WITH_CERTIFICATES);
	uri = format_text("nbds+unix:///?socket=%s/socket&tls-certificates=%s", rig->far->dir.text,
			  rig->far->dir.text);
	assert_needs_the_waiver(rig, uri, "&tls-verify-peer=false");
	/* An old libnbd cannot check the name, and a new one finds that it is wrong. */
	rig->far->uri = format_text("%s&tls-hostname=another", uri.text);
	result = rig_try_open(rig, UINT64_MAX, PMRAID_OPEN_DEGRADED);
	assert_true(result == -ENOTSUP || result == -EACCES);
	rig->far->uri = format_text("%s&tls-hostname=127.0.0.1", uri.text);
	assert_int_equal(rig_try_open(rig, UINT64_MAX, 0), result == -EACCES ? 0 : -ENOTSUP);
}

static void a_certificate_for_another_host_needs_the_waiver(void **state)
{
	struct rig *rig = *state;
	unsigned port;

	plan_with_certificates(rig, "127.0.0.2");
	port = server_use_tcp(rig->far);
	rig_serve(rig, WITH_CERTIFICATES);
	name_certificates(rig->far, port, "&tls-verify-peer=false");
	assert_ok(rig_try_create(rig, 0));
	name_certificates(rig->far, port, "");
	assert_not_admitted(rig, "certificate");
	name_certificates(rig->far, port, "&tls-verify-peer=true");
	assert_not_admitted(rig, "certificate");
}

static void certificates_that_cannot_be_read_are_missed(void **state)
{
	struct rig *rig = *state;
	struct path authority, list;
	unsigned port;

	plan_with_certificates(rig, "127.0.0.1");
	authority = path_join(rig->far->dir.text, "ca-cert.pem");
	list = path_join(rig->far->dir.text, "ca-crl.pem");
	port = server_use_tcp(rig->far);
	rig_serve(rig, WITH_CERTIFICATES);
	name_certificates(rig->far, port, "");
	assert_ok(rig_try_create(rig, 0));
	name_certificates(rig->far, port, "-mistyped");
	assert_not_admitted(rig, "-mistyped/ca-cert.pem cannot be read");
	name_certificates(rig->far, port, "");
	assert_sys(symlink(list.text, list.text));
	assert_not_admitted(rig, "ca-crl.pem cannot be read");
	assert_sys(unlink(list.text));

	/* Each reconnection needs the certificates again. */
	rig_reopen(rig, PMRAID_OPEN_NO_THREAD);
	assert_sys(unlink(authority.text));
	server_kill(rig->far);
	model_write(rig->fix, 4 * KIB, 0, 0);
	assert_non_null(strstr(await_event(rig, PMRAID_EVENT_REBUILD_FAILED)->message,
			       "ca-cert.pem cannot be read"));
}

/* Return: the errno of examining the export as an ordinary user who lives in its directory. */
static int examine_from_home(void *arg)
{
	const struct server *server = arg;
	struct pmraid_examination found = { .sz = sizeof(found) };

	assert_sys(chdir(server->dir.text));
	assert_sys(setenv("HOME", ".", 1));
	if (!geteuid())
		assert_sys(setuid(NOBODY));
	_exit(-pmraid_examine(server->uri.text, &found));
}

static void the_default_directory_verifies_the_server(void **state)
{
	struct rig *rig = *state;
	const char *home;

	plan_with_certificates(rig, "127.0.0.1");
	home = rig->far->dir.text;
	rig->far->uri = format_text("nbds://127.0.0.1:%u", server_use_tcp(rig->far));
	rig_serve(rig, WITH_CERTIFICATES);
	assert_int_equal(run_command(home, "install -D -m 644 ca-cert.pem .pki/libnbd/ca-cert.pem"),
			 0);
	assert_sys(chmod(home, 0755));
	assert_int_equal(child_run(examine_from_home, rig->far), ENODATA);
	make_authority(rig->far);
	assert_int_equal(run_command(home, "cp ca-cert.pem .pki/libnbd"), 0);
	assert_int_equal(child_run(examine_from_home, rig->far), EACCES);
}

static void a_key_is_not_satisfied_by_a_certificate(void **state)
{
	struct rig *rig = *state;

	plan_with_certificates(rig, "127.0.0.1");
	put_text(rig->far, "right.psk", "near:000102030405060708090a0b0c0d0e0f\n");
	name_key(rig->far, "right.psk");
	rig_serve(rig, WITH_CERTIFICATES);
	assert_refused(rig_try_create(rig, 0), EACCES);
}

static void every_spelling_of_a_parameter_counts(void **state)
{
	struct rig *rig = *state;

	plan_with_keys(rig);
	rig_serve(rig, WITH_KEY);
	rig->far->uri = format_text("nbds+unix://localhost/?&socket=%s/socket&TLS-username=ne%%61r;"
				    "tls%%2dpsk-file=%s/right.psk",
				    rig->far->dir.text, rig->far->dir.text);
	assert_ok(rig_try_create(rig, 0));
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
		RIG_TEST(a_uri_without_certificates_is_refused),
		RIG_TEST(certificates_on_a_unix_socket_are_refused),
		RIG_TEST(a_certificate_for_another_host_needs_the_waiver),
		RIG_TEST(certificates_that_cannot_be_read_are_missed),
		RIG_TEST(the_default_directory_verifies_the_server),
		RIG_TEST(a_key_is_not_satisfied_by_a_certificate),
		RIG_TEST(every_spelling_of_a_parameter_counts),
		RIG_TEST(a_killed_server_raises_no_sigpipe),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

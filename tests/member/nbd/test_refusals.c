/* SPDX-License-Identifier: BSD-3-Clause */
/* Exports and URIs that cannot be members: each is refused with its reason, and nothing changes. */
#include <errno.h>
#include <sys/resource.h>

#include "process.h"
#include "rig.h"

struct refusal {
	int error;
	const char *reason;
	void (*prepare)(struct rig *rig);
};

#define REFUSAL(prepare, error, reason)                                                            \
	RIG_VARIANT(is_refused, #prepare, (&(struct refusal){ error, reason, prepare }))

static void neither_fua_nor_flush(struct rig *rig)
{
	/* The plugin has no flush script, and is never asked to read or write. */
	static const char script[] = "echo 32M";

	server_set_trigger(rig->far, "size", true);
	file_write(path_join(rig->far->dir.text, "size").text, script, sizeof(script) - 1, 0);
	server_start_command(rig->far,
			     "env TMPDIR=. nbdkit --foreground --pidfile pid --unix socket "
			     "eval get_size=sh<size pread=false pwrite=false");
}

static void read_only(struct rig *rig)
{
	server_start(rig->far, "--readonly");
}

static void too_short(struct rig *rig)
{
	file_resize(rig->far->file.text, MEMBER_BYTES / 2);
	server_start(rig->far, PLAIN);
}

static void holding_data(struct rig *rig)
{
	file_write(rig->far->file.text, "precious", 8, 1024);
	server_start(rig->far, PLAIN);
}

static void bad_scheme(struct rig *rig)
{
	rig->far->uri = format_text("nbd+tunnel:///?socket=%s/socket", rig->far->dir.text);
}

static void qemus_spelling(struct rig *rig)
{
	rig->far->uri = format_text("nbd:unix:socket");
}

static void no_socket_in_the_uri(struct rig *rig)
{
	rig->far->uri = format_text("nbd+unix:///export");
}

static void no_socket(struct rig *rig)
{
	(void)rig;
}

static void closed_port(struct rig *rig)
{
	server_use_tcp(rig->far);
}

static void frozen(struct rig *rig)
{
	server_start(rig->far, PLAIN);
	server_freeze(rig->far);
	rig->timeout_ms = 100;
}

/* The export is refused by pmraid_create(), and by pmraid_replace() in a volume that works. */
static void is_refused(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	const struct refusal *refusal = rig->variant;
	uint64_t digest, epoch;
	unsigned descriptors;

	rig_plan(rig, PMRAID_LEVEL_1, "LR");
	refusal->prepare(rig);
	digest = scratch_digest(rig->far->dir.text);
	descriptors = count_descriptors();
	assert_refused(rig_try_create(rig, 0), refusal->error);
	assert_message_has(refusal->reason);
	assert_message_has(rig->far->uri.text);
	assert_false(file_exists(fix->members[0]));
	assert_int_equal(count_descriptors(), descriptors);

	fix->members[1] = fix->paths[1].text;
	assert_ok(rig_try_create(rig, 0));
	epoch = volume_info(fix->vol).epoch;
	assert_refused(pmraid_replace(fix->vol, 1, rig->far->uri.text, 0), refusal->error);
	assert_message_has(refusal->reason);
	assert_int_equal(volume_info(fix->vol).epoch, epoch);
	assert_int_equal(scratch_digest(rig->far->dir.text), digest);
}

/* Each of these URIs would reach the server, if the part that is wrong were passed over. */
static void no_part_of_a_uri_is_ignored(void **state)
{
	static const struct {
		const char *start, *end, *reason;
	} mistakes[] = {
		{ "nbd+unix:///", "&timeout=9", "unknown parameter 'timeout'" },
		{ "nbd+unix:///", ";readonly", "unknown parameter 'readonly'" },
		{ "nbd+unix:///", "&=x", "unknown parameter ''" },
		{ "nbd+unix:///", "&socket=x", "socket twice" },
		{ "nbd+unix:///", "&tls-psk-file=key", "would not use TLS" },
		{ "nbd+unix:///", "#2", "cut short" },
		{ "nbd+unix:///", "%00x", "cut short" },
		{ "nbd+unix://near@/", "", "would not use TLS" },
		{ "nbd+unix://export", "", "three slashes" },
		{ "nbds+unix:///", "&tls-certificate=.", "unknown parameter 'tls-certificate'" },
		{ "nbds+unix:///", "&tls-psk-file=", "no value" },
		{ "nbds+unix:///", "&tls-verify-peer", "no value" },
		{ "nbds+unix:///", "&tls-verify-peer=flase", "true or false" },
		{ "nbds+unix:///", "&tls-psk-file=key&tls-certificates=.", "remove one" },
		{ "nbds+unix://a@/", "&tls-psk-file=key&tls-username=b", "user twice" },
	};
	struct rig *rig = *state;

	rig_plan(rig, PMRAID_LEVEL_1, "LR");
	rig_serve(rig, PLAIN);
	for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
		rig->far->uri = format_text("%s?socket=%s/socket%s", mistakes[i].start,
					    rig->far->dir.text, mistakes[i].end);
		assert_refused(rig_try_create(rig, 0), EINVAL);
		assert_message_has(mistakes[i].reason);
		assert_message_has(rig->far->uri.text);
	}
}

static void a_port_does_not_wrap_round(void **state)
{
	struct rig *rig = *state;

	rig_plan(rig, PMRAID_LEVEL_1, "LR");
	rig->far->uri = format_text("nbd://127.0.0.1:%u", server_use_tcp(rig->far) + 65536);
	rig_serve(rig, PLAIN);
	assert_refused(rig_try_create(rig, 0), EINVAL);
	assert_message_has("from 1 to 65535");
}

/* The open runs out of descriptors at each of its steps in turn. */
static void a_want_of_descriptors_is_not_an_absent_server(void **state)
{
	struct rig *rig = *state;
	struct rlimit usual, tight;
	int result = -EMFILE;

	rig_plan(rig, PMRAID_LEVEL_1, "LR");
	server_use_tcp(rig->far);
	rig_serve(rig, PLAIN);
	assert_ok(rig_try_create(rig, 0));
	fixture_close(rig->fix);
	assert_sys(getrlimit(RLIMIT_NOFILE, &usual));
	for (tight = (struct rlimit){ 3, usual.rlim_max }; result == -EMFILE; tight.rlim_cur++) {
		assert_sys(setrlimit(RLIMIT_NOFILE, &tight));
		result =
			rig_try_open(rig, UINT64_MAX, PMRAID_OPEN_DEGRADED | PMRAID_OPEN_NO_THREAD);
		assert_sys(setrlimit(RLIMIT_NOFILE, &usual));
	}
	assert_ok(result);
	assert_int_equal(volume_info(rig->fix->vol).state, PMRAID_STATE_HEALTHY);
}

static void parity_takes_no_export(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	uint64_t digest;

	rig_plan(rig, PMRAID_LEVEL_5, "LLR");
	rig_serve(rig, PLAIN);
	digest = scratch_digest(rig->far->dir.text);
	assert_refused(rig_try_create(rig, 0), EINVAL);
	assert_message_has("level 1 or 10");
	assert_false(file_exists(fix->members[0]));

	fix->members[2] = fix->paths[2].text;
	assert_ok(rig_try_create(rig, 0));
	assert_refused(pmraid_replace(fix->vol, 2, rig->far->uri.text, 0), EINVAL);
	assert_message_has("level 1 or 10");
	assert_int_equal(scratch_digest(rig->far->dir.text), digest);
}

static void one_export_is_not_two_members(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	struct path alias;
	uint64_t digest;

	rig_plan(rig, PMRAID_LEVEL_1, "LR");
	rig_serve(rig, PLAIN);
	alias = format_text("nbd+unix:///?socket=%s/./socket", rig->far->dir.text);
	digest = scratch_digest(rig->far->dir.text);
	for (const char **name = (const char *[]){ alias.text, rig->far->file.text, NULL }; *name;
	     name++) {
		fix->members[0] = *name;
		assert_refused(rig_try_create(rig, 0), EINVAL);
		assert_message_has(*name);
		assert_int_equal(scratch_digest(rig->far->dir.text), digest);
	}

	fix->members[0] = fix->paths[0].text;
	assert_ok(rig_try_create(rig, 0));
	model_write(fix, MIB, 0, 0);
	assert_refused(pmraid_replace(fix->vol, 0, alias.text, PMRAID_JOIN_FORCE), EINVAL);
	assert_message_has("another name");
	assert_mirrored(rig);
}

static void a_spare_cannot_be_remote(void **state)
{
	struct rig *rig = *state;
	uint64_t digest;

	rig_plan(rig, PMRAID_LEVEL_1, "LR");
	rig_serve(rig, PLAIN);
	rig->fix->members[1] = rig->fix->paths[1].text;
	assert_ok(rig_try_create(rig, 0));
	digest = scratch_digest(rig->far->dir.text);
	assert_refused(pmraid_spare_add(rig->fix->vol, rig->far->uri.text, 0), ENOTSUP);
	assert_message_has("spare cannot be remote");
	assert_int_equal(volume_info(rig->fix->vol).spare_count, 0);
	assert_int_equal(scratch_digest(rig->far->dir.text), digest);
}

static void a_read_only_export_opens_only_for_reading(void **state)
{
	struct rig *rig = *state;

	rig_start_mirror(rig, PLAIN, 0);
	model_write(rig->fix, MIB, 0, 0);
	fixture_close(rig->fix);
	server_kill(rig->far);
	read_only(rig);
	assert_refused(rig_try_open(rig, UINT64_MAX, PMRAID_OPEN_DEGRADED), EROFS);
	assert_message_has("read-only");
	assert_ok(rig_try_open(rig, SLOT(1), PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED));
	model_check(rig->fix, MIB, 0);
}

/* Being turned away is no fault of the URI, whichever step of the handshake it happens at. */
static void a_server_with_its_one_client_is_absent(void **state)
{
	struct rig *rig = *state;
	struct pmraid_open_opts opts = { .sz = sizeof(opts), .timeout_ms = 60 };
	const char *uri;
	struct pmraid *second;

	rig_start_mirror(rig, "--filter=limit", PMRAID_OPEN_NO_THREAD);
	uri = rig->far->uri.text;
	for (unsigned attempt = 0; attempt < 8; attempt++) {
		assert_refused(pmraid_open(&second, &uri, 1, &opts), ENOENT);
		assert_message_has("no other client");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		REFUSAL(neither_fua_nor_flush, ENOTSUP, "neither FUA nor flush"),
		REFUSAL(read_only, EROFS, "read-only"),
		SLOW(REFUSAL(too_short, EINVAL, "small")),
		REFUSAL(holding_data, EEXIST, "holds data"),
		REFUSAL(bad_scheme, ENOTSUP, "not an NBD or RDMA URI"),
		REFUSAL(qemus_spelling, ENOTSUP, "not an NBD or RDMA URI"),
		REFUSAL(no_socket_in_the_uri, EINVAL, "socket=PATH"),
		REFUSAL(no_socket, ENXIO, "cannot reach"),
		REFUSAL(closed_port, ENXIO, "cannot reach"),
		REFUSAL(frozen, ENXIO, "did not answer within 100 ms"),
		RIG_TEST(no_part_of_a_uri_is_ignored),
		RIG_TEST(a_port_does_not_wrap_round),
		RIG_TEST(a_want_of_descriptors_is_not_an_absent_server),
		RIG_TEST(parity_takes_no_export),
		SLOW(RIG_TEST(one_export_is_not_two_members)),
		RIG_TEST(a_spare_cannot_be_remote),
		RIG_TEST(a_server_with_its_one_client_is_absent),
		RIG_TEST(a_read_only_export_opens_only_for_reading),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* What a target does with a caller that has the key, and then asks for too much. */
#include <sys/stat.h>

#include "format/bytes.h"
#include "peer.h"
#include "target/target.h"

#define DATA_AT (16 * MIB)

static char message[MESSAGE_BYTES];

static void assert_ended(struct peer *peer)
{
	const char *more;

	assert_int_equal(peer_receive(peer, &more), 0);
	peer_leave(peer);
}

static void assert_dismissed(struct rig *rig, enum role role, size_t len)
{
	struct peer peer;

	assert_int_equal(peer_log_in(&peer, rig->far, role), STATUS_OK);
	assert_int_equal(peer_exchange(&peer, message, len).status, STATUS_BAD_REQUEST);
	assert_ended(&peer);
}

static void every_length_and_offset_is_checked(void **state)
{
	/* NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange): no such values may be accepted
	 */
	static const struct wire_op bad[] = {
		{ OP_WRITE, 1, MEMBER_BYTES, NULL },
		{ OP_WRITE, 2, MEMBER_BYTES - 1, NULL },
		{ OP_WRITE, 2, UINT64_MAX, NULL },
		{ OP_WRITE, 0, DATA_AT, NULL },
		{ OP_ZERO, 2, MEMBER_BYTES - 1, NULL },
		{ OP_ZERO, 4096, UINT64_MAX - 4095, NULL },
		{ OP_ZERO, MOST_ZERO_BYTES + 1, DATA_AT, NULL },
		{ OP_READ, 2, MEMBER_BYTES - 1, NULL },
		{ OP_READ, 1, UINT64_C(1) << 63, NULL },
		{ OP_READ, MOST_DATA_BYTES + 1, DATA_AT, NULL },
		{ OP_READ, UINT32_MAX, 0, NULL },
		{ OP_READ, 0, 0, NULL },
		{ OP_FLUSH, 1, 0, NULL },
		{ (enum op_kind)(OP_READ + 1), 0, 0, NULL },
	};
	/* NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange) */
	const struct wire_op good = { OP_WRITE, 100, DATA_AT, NULL };
	struct rig *rig = *state;
	uint64_t digest = file_digest(rig->far->file.text);
	size_t len;

	rig_serve(rig);
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		assert_dismissed(rig, ROLE_WRITE, make_request(message, 1, bad[i]));
	assert_dismissed(rig, ROLE_WRITE, make_request(message, 0, good));
	len = make_request(message, 1, good);
	assert_dismissed(rig, ROLE_WRITE, len - 1);
	assert_dismissed(rig, ROLE_WRITE, len + 1);
	assert_dismissed(rig, ROLE_WRITE, HEADER_BYTES - 1);
	for (unsigned count = 0; count <= MOST_OPS + 1; count += count ? MOST_OPS - 1 : 2) {
		put64(message + 8, count);
		assert_dismissed(rig, ROLE_WRITE, len);
	}
	/* The good op that comes before a bad one is not carried out either. */
	assert_dismissed(rig, ROLE_WRITE,
			 request_encode(message, &(struct wire_request){ 1, 2, { good, bad[0] } }));
	assert_int_equal(file_digest(rig->far->file.text), digest);
}

static void the_last_byte_is_served(void **state)
{
	struct rig *rig = *state;
	struct wire_op op = { OP_WRITE, 1, MEMBER_BYTES - 1, NULL };
	struct reply reply;
	struct peer peer;

	rig_serve(rig);
	assert_int_equal(peer_log_in(&peer, rig->far, ROLE_WRITE), STATUS_OK);
	assert_int_equal(peer.welcome.bytes, MEMBER_BYTES);
	assert_int_equal(peer_exchange(&peer, message, make_request(message, 1, op)).status,
			 STATUS_OK);
	op = (struct wire_op){ OP_READ, 2, MEMBER_BYTES - 2, NULL };
	reply = peer_exchange(&peer, message, make_request(message, 2, op));
	assert_int_equal(reply.len, 2);
	assert_memory_equal(reply.data, "\0\x77", 2);
	assert_int_equal(peer_exchange(&peer, message, make_request(message, 2, op)).status,
			 STATUS_BAD_REQUEST);
	assert_ended(&peer);
}

static void a_reader_cannot_write(void **state)
{
	struct rig *rig = *state;
	uint64_t digest;

	file_write(rig->far->file.text, "data", 4, DATA_AT);
	digest = file_digest(rig->far->file.text);
	rig_serve(rig);
	for (enum role role = ROLE_INSPECT; role <= ROLE_READ; role++) {
		struct peer peer;

		for (enum op_kind kind = OP_WRITE; kind <= OP_ZERO; kind++)
			assert_dismissed(rig, role,
					 make_request(message, 1,
						      (struct wire_op){ kind, 4, DATA_AT, NULL }));
		/* Asking for the appliance method gets it no window. */
		assert_int_equal(peer_log_in(&peer, rig->far, role), STATUS_OK);
		assert_int_equal(peer.welcome.window.address | peer.welcome.window.key, 0);
		peer_leave(&peer);
	}
	assert_int_equal(file_digest(rig->far->file.text), digest);
}

static void a_bad_hello_is_refused(void **state)
{
	struct rig *rig = *state;
	/* NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange): no such values may be accepted
	 */
	const struct hello hellos[] = { { (enum role)0, .claim.initiator = "near" },
					{ (enum role)(ROLE_TAKE_OVER + 1),
					  .claim.initiator = "near" },
					{ ROLE_WRITE, .claim.initiator = "" },
					{ ROLE_WRITE, .claim.initiator = "a\nforged line" } };
	/* NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange) */

	rig_serve(rig);
	for (size_t i = 0; i < COUNT_OF(hellos); i++) {
		struct welcome welcome;
		const char *answer;
		struct peer peer;
		size_t len;

		peer_init(&peer, rig->far);
		assert_int_equal(peer_prove(&peer), GREETING_ACCEPT);
		peer_send(&peer, message, hello_encode(message, &hellos[i]));
		len = peer_receive(&peer, &answer);
		assert_true(welcome_decode(answer, len, &welcome));
		assert_int_equal(welcome.status, STATUS_BAD_REQUEST);
		assert_ended(&peer);
	}
	assert_false(rig_logged(rig, "forged"));
}

static void connections_are_bounded(void **state)
{
	static struct peer peers[MOST_SESSIONS + 1];
	struct rig *rig = *state;
	unsigned registered;

	rig_serve(rig);
	for (unsigned i = 0; i < MOST_SESSIONS; i++)
		assert_int_equal(peer_log_in(&peers[i], rig->far, ROLE_READ), STATUS_OK);
	registered = socket_fabric.registered;
	peer_init(&peers[MOST_SESSIONS], rig->far);
	assert_int_equal(peer_prove(&peers[MOST_SESSIONS]), GREETING_FULL);
	assert_refused(rig_try_create(rig, PMRAID_LEVEL_1, "LR", 0), ENXIO);
	assert_message_has("all the connections");
	assert_int_equal(socket_fabric.registered, registered);
	for (unsigned i = 0; i < MOST_SESSIONS; i++)
		peer_leave(&peers[i]);
	wait_until(!socket_fabric.links);
	rig_create(rig, 0);
}

/* It takes the target's ten seconds; in a long run, five more to find an idle peer dead. */
static void silent_and_dead_peers_are_dropped(void **state)
{
	struct rig *rig = *state;
	struct peer silent, dead, idle, lively;

	if (test_is_quick())
		skip();
	rig_serve(rig);
	peer_init(&silent, rig->far);
	assert_int_equal(peer_prove(&silent), GREETING_ACCEPT);
	assert_int_equal(peer_log_in(&lively, rig->far, ROLE_INSPECT), STATUS_OK);
	assert_int_equal(peer_log_in(&idle, rig->far, ROLE_INSPECT), STATUS_OK);
	assert_int_equal(peer_log_in(&dead, rig->far, ROLE_WRITE), STATUS_OK);
	link_freeze(dead.link);
	link_freeze(idle.link);
	rig_create(rig, 0);
	assert_ended(&silent);
	peer_leave(&dead);
	if (test_is_long())
		wait_until(socket_fabric.links == 5);
	peer_leave(&idle);
	assert_int_equal(
		peer_exchange(&lively, message,
			      make_request(message, 1, (struct wire_op){ OP_READ, 8, 0, NULL }))
			.len,
		8);
	peer_leave(&lively);
}

static void assert_appliance_refused(struct rig *rig, const char *why, const char *logged)
{
	assert_refused(rig_try_create(rig, PMRAID_LEVEL_1, "LR", 0), ENOTSUP);
	assert_message_has(why);
	assert_message_has("leave out method=appliance");
	wait_until(rig_logged(rig, logged));
}

static void each_refusal_of_the_appliance_method_has_its_reason(void **state)
{
	struct rig *rig = *state;
	struct far *far = rig->far;

	rig_serve(rig);
	socket_fabric.expose_error = -ENOMEM;
	assert_appliance_refused(rig, "memlock", "memlock");
	socket_fabric.expose_error = -EOPNOTSUPP;
	assert_appliance_refused(rig, "fsdax", "cannot be registered");
	socket_fabric.expose_error = 0;
	rig_stop_serving(rig);

	far->target_flags = 0;
	rig_serve(rig);
	assert_appliance_refused(rig, "--ddio-off", "DDIO");
	far->method = "general-purpose";
	far->uri = far_uri(far, "near");
	rig_create(rig, 0);
}

static void the_page_cache_takes_only_the_general_purpose_method(void **state)
{
	struct rig *rig = *state;
	struct far *far = rig->far;

	rig->fix->shape = (struct shape){ .level = PMRAID_LEVEL_LINEAR, .members = 1 };
	msync_use(rig->fix);
	assert_sys(remove(rig->fix->members[0]));
	far->key_file = path_join(rig->fix->dir.text, "key");
	file_resize(far->key_file.text, LEAST_KEY_BYTES);
	assert_sys(chmod(far->key_file.text, 0600));
	far->file = path_join(rig->fix->dir.text, "far");
	far->uri = far_uri(far, "near");
	file_resize(far->file.text, MEMBER_BYTES);
	rig_serve(rig);
	assert_appliance_refused(rig, "page cache", "page cache");

	far->method = "general-purpose";
	far->uri = far_uri(far, "near");
	rig_create(rig, 0);
	model_write(rig->fix, 5000, 0, 0);
	msync_fail_once(far->file.text);
	model_write(rig->fix, 5000, 0, 0);
	await_failure(rig, "was lost by its target");
	await_mirror(rig);
	assert_true(rig_logged(rig, "msync failed"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(every_length_and_offset_is_checked),
		RIG_TEST(the_last_byte_is_served),
		RIG_VARIANT(a_reader_cannot_write, "appliance"),
		RIG_TEST(a_bad_hello_is_refused),
		RIG_TEST(connections_are_bounded),
		RIG_TEST(silent_and_dead_peers_are_dropped),
		RIG_VARIANT(each_refusal_of_the_appliance_method_has_its_reason, "appliance"),
		RIG_VARIANT(the_page_cache_takes_only_the_general_purpose_method, "appliance"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

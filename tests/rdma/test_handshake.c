/* SPDX-License-Identifier: BSD-3-Clause */
/* Only those who have the key get a link, or cause any memory to be registered. */
#include <sys/stat.h>
#include <unistd.h>

#include "peer.h"

#define SECRET "a key that must never be shown to anyone"

static void write_key(const char *path, const void *bytes, size_t len, mode_t mode)
{
	(void)unlink(path);
	file_resize(path, len);
	if (len)
		file_write(path, bytes, len, 0);
	assert_sys(chmod(path, mode));
}

static int examine(const char *uri)
{
	struct pmraid_examination found = { .sz = sizeof(found) };

	return pmraid_examine(uri, &found);
}

static void a_caller_without_the_key_gets_nothing(void **state)
{
	struct rig *rig = *state;
	unsigned registered = socket_fabric.registered;
	struct greeting call;
	struct peer peer;

	rig_serve(rig);
	peer_init(&peer, rig->far);
	for (unsigned kind = 0; kind < 10; kind++) {
		greeting_init(&call, GREETING_ASK);
		call.kind = (uint8_t)kind;
		assert_int_equal(peer_call(&peer, &call), kind == GREETING_ASK ? GREETING_CHALLENGE
							  : kind == GREETING_PROVE
								  ? GREETING_WRONG_KEY
								  : GREETING_WRONG_VERSION);
	}
	greeting_init(&call, GREETING_ASK);
	call.version++;
	assert_int_equal(peer_call(&peer, &call), GREETING_WRONG_VERSION);
	peer.key.bytes[31] ^= 1;
	assert_int_equal(peer_prove(&peer), GREETING_WRONG_KEY);
	peer.key.len = 0;
	assert_int_equal(peer_prove(&peer), GREETING_WRONG_KEY);
	assert_int_equal(socket_fabric.registered, registered);
	assert_int_equal(socket_fabric.links, 0);
}

static void a_wrong_key_is_named_and_never_shown(void **state)
{
	struct rig *rig = *state;
	const char *key_file = rig->far->key_file.text;
	unsigned registered = socket_fabric.registered;
	struct pmraid *vol;

	write_key(key_file, SECRET "1", sizeof(SECRET), 0600);
	rig_serve(rig);
	write_key(key_file, SECRET "2", sizeof(SECRET), 0600);
	assert_refused(rig_try_create(rig, PMRAID_LEVEL_1, "LR", 0), EACCES);
	assert_message_has("has another key");
	assert_null(strstr(pmraid_errormsg(), "shown"));
	assert_false(file_exists(rig->fix->paths[0].text));
	assert_refused(open_far(&vol, rig->far->uri.text, PMRAID_OPEN_READONLY), EACCES);
	assert_refused(take_over(rig->far->uri.text), EACCES);
	assert_refused(pmraid_wipe(rig->fix->members + 1, 1, PMRAID_WIPE_FORCE), EACCES);
	assert_refused(examine(rig->far->uri.text), EACCES);
	assert_int_equal(socket_fabric.registered, registered);

	write_key(key_file, SECRET "1", sizeof(SECRET), 0400);
	rig_create(rig, 0);
	assert_true(rig_logged(rig, "it has another key"));
	assert_false(rig_logged(rig, "shown"));
}

static void a_recorded_handshake_is_of_no_use(void **state)
{
	struct rig *rig = *state;
	struct greeting call;
	unsigned registered;
	struct peer peer;

	rig_serve(rig);
	peer_init(&peer, rig->far);
	assert_int_equal(peer_prove(&peer), GREETING_ACCEPT);
	peer_leave(&peer);
	registered = socket_fabric.registered;
	for (unsigned restarts = 0; restarts < 2; restarts++) {
		struct greeting fresh = peer.proof;

		/* The first call is played again too, so that the target knows its nonce. */
		fresh.kind = GREETING_ASK;
		assert_int_equal(peer_call(&peer, &fresh), GREETING_CHALLENGE);
		assert_memory_not_equal(fresh.challenge, peer.proof.challenge, NONCE_BYTES);
		call = peer.proof;
		assert_int_equal(peer_call(&peer, &call), GREETING_CHALLENGE);
		call = peer.proof;
		memcpy(call.challenge, fresh.challenge, NONCE_BYTES);
		assert_int_equal(peer_call(&peer, &call), GREETING_WRONG_KEY);
		rig_stop_serving(rig);
		rig_serve(rig);
	}
	assert_int_equal(socket_fabric.registered, registered);
}

enum trick {
	ACCEPT_AT_ONCE,
	REFLECT,
	REFLECT_AS_ACCEPTANCE,
	SIGN_WITH_ANOTHER_KEY,
	REPLAY_AN_ACCEPTANCE,
	CHALLENGE_FOR_EVER,
	TRICKS
};

struct impostor {
	struct listener *listener;
	enum trick trick;
	struct greeting recorded; /* a true acceptance */
	struct link *link;
	atomic_bool stop;
};

static void answer_falsely(struct impostor *impostor, struct greeting call)
{
	bool asks = call.kind == GREETING_ASK && impostor->trick != ACCEPT_AT_ONCE;

	if (asks || impostor->trick == CHALLENGE_FOR_EVER) {
		call = impostor->recorded;
		call.kind = GREETING_CHALLENGE;
		listener_reject(impostor->listener, &call);
		return;
	}
	if (impostor->trick != REFLECT)
		call.kind = GREETING_ACCEPT;
	if (impostor->trick == SIGN_WITH_ANOTHER_KEY)
		(void)greeting_sign(&call, &(struct key){ .len = 32 });
	if (impostor->trick == REPLAY_AN_ACCEPTANCE)
		call = impostor->recorded;
	(void)listener_accept(impostor->listener, &call, &call, &impostor->link);
}

static void *impersonate(void *arg)
{
	struct impostor *impostor = arg;
	char peer[ADDRESS_TEXT_BYTES];
	struct greeting call;

	while (!impostor->stop)
		if (poll(&(struct pollfd){ listener_fd(impostor->listener), POLLIN, 0 }, 1, 10) >
			    0 &&
		    !listener_next(impostor->listener, &call, peer))
			answer_falsely(impostor, call);
	return NULL;
}

static void a_false_target_is_sent_nothing(void **state)
{
	struct rig *rig = *state;
	struct impostor impostor = { 0 };
	struct peer peer;

	peer_init(&peer, rig->far);
	greeting_init(&impostor.recorded, GREETING_ACCEPT);
	assert_ok(nonce_make(impostor.recorded.nonce));
	assert_ok(greeting_sign(&impostor.recorded, &peer.key));
	assert_ok(listener_open(&peer.address, &impostor.listener));
	for (; impostor.trick < TRICKS; impostor.trick++) {
		unsigned registered = socket_fabric.registered, sends = socket_fabric.sends;
		bool accepts = impostor.trick != CHALLENGE_FOR_EVER;
		pthread_t thread;
		int rc;

		impostor.stop = false;
		impostor.link = NULL;
		assert_int_equal(pthread_create(&thread, NULL, impersonate, &impostor), 0);
		rc = take_over(rig->far->uri.text);
		impostor.stop = true;
		pthread_join(thread, NULL);
		link_free(impostor.link);
		assert_int_equal(rc, accepts ? -EACCES : -ENXIO);
		assert_message_has(accepts ? "does not have the key" : "did not finish");
		/* Only the impostor has registered anything. */
		assert_int_equal(socket_fabric.registered, registered + accepts);
		assert_int_equal(socket_fabric.sends, sends);
		assert_int_equal(socket_fabric.links, 0);
	}
	listener_close(impostor.listener);
}

static void assert_key_refused(struct rig *rig, const char *why)
{
	assert_refused(rig_try_serve(rig), EACCES);
	assert_message_has(why);
	assert_message_has(rig->far->key_file.text);
	assert_null(strstr(pmraid_errormsg(), "shown"));
	assert_refused(examine(rig->far->uri.text), EACCES);
	assert_message_has(why);
	assert_null(strstr(pmraid_errormsg(), "shown"));
}

static void both_ends_refuse_a_bad_key_file(void **state)
{
	static const mode_t modes[] = { 0640, 0604, 0620, 0602, 0644 };
	static const char key[MOST_KEY_BYTES + 1] = SECRET;
	struct rig *rig = *state;
	const char *path = rig->far->key_file.text;

	for (size_t i = 0; i < COUNT_OF(modes); i++) {
		write_key(path, key, 64, modes[i]);
		assert_key_refused(rig, "open to other users");
	}
	write_key(path, key, 0, 0600);
	assert_key_refused(rig, "too short");
	write_key(path, key, LEAST_KEY_BYTES - 1, 0600);
	assert_key_refused(rig, "too short");
	write_key(path, key, MOST_KEY_BYTES + 1, 0600);
	assert_key_refused(rig, "too long");
	assert_sys(unlink(path));
	assert_key_refused(rig, "cannot be read");
	assert_sys(mkfifo(path, 0600));
	assert_key_refused(rig, "not a regular file");
	assert_sys(unlink(path));
	assert_sys(mkdir(path, 0700));
	assert_key_refused(rig, "not a regular file");
	assert_sys(rmdir(path));
	assert_sys(symlink(path, path));
	assert_key_refused(rig, "cannot be read");

	write_key(path, key, MOST_KEY_BYTES, 0600);
	rig_serve(rig);
	assert_refused(examine(rig->far->uri.text), ENODATA);
}

static void a_flood_of_calls_fills_neither_the_log_nor_the_door(void **state)
{
	struct rig *rig = *state;
	struct greeting call;
	struct peer peer;

	rig_serve(rig);
	peer_init(&peer, rig->far);
	for (unsigned calls = 0; calls < 600; calls++) {
		greeting_init(&call, calls % 2 ? GREETING_ASK : GREETING_PROVE);
		(void)peer_call(&peer, &call);
	}
	assert_in_range(rig_logged(rig, "refused"), 10, 299);
	assert_int_equal(socket_fabric.links, 0);
	assert_int_equal(peer_prove(&peer), GREETING_ACCEPT);
	peer_leave(&peer);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_caller_without_the_key_gets_nothing),
		RIG_TEST(a_wrong_key_is_named_and_never_shown),
		RIG_TEST(a_recorded_handshake_is_of_no_use),
		RIG_TEST(a_false_target_is_sent_nothing),
		RIG_TEST(both_ends_refuse_a_bad_key_file),
		RIG_TEST(a_flood_of_calls_fills_neither_the_log_nor_the_door),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

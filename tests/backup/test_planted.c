/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Backups with parts of the library replaced: to write at the worst moments, to take the gate or
 * the last pass away, and to make the file system or the application misbehave.
 */
#include <fcntl.h>

#include "backup/source.h"
#include "base/descriptor.h"
#include "control/backup_server.h"
#include "images.h"
#include "volume/gate.h"

#define LOW 0
#define HIGH (20 * MIB)

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name
WRAPPED(gate_close);
WRAPPED(gate_open);
WRAPPED(changes_take);
WRAPPED(pmraid_readv);
WRAPPED(source_step);
WRAPPED(backup_serve);
WRAPPED(open_above_stdio);
WRAPPED(fsync);

enum plant {
	NOTHING,
	NO_GATE,
	NO_LAST_PASS,
	BAD_EXTENT,
	EARLY_END,
	OLD_LIBRARY,
	NO_NAMELESS_FILES
};

static _Atomic enum plant planted;
static atomic_uint failing_fsync; /* counts down to the one that fails */
static atomic_uint busy_gates;
static atomic_bool gated;
static void (*_Atomic before_gate)(void), (*_Atomic in_last_pass)(void);

static void run_once(void (*_Atomic *hook)(void))
{
	void (*act)(void) = atomic_exchange(hook, NULL);

	if (act)
		act();
}

int __wrap_gate_close(struct pmraid *vol, uint64_t patience_ns)
{
	int rc;

	run_once(&before_gate);
	rc = planted == NO_GATE ? 0 : __real_gate_close(vol, patience_ns);
	gated = !rc;
	busy_gates += rc == -EBUSY;
	return rc;
}

void __wrap_gate_open(struct pmraid *vol)
{
	gated = false;
	__real_gate_open(vol);
}

struct range __wrap_changes_take(struct changes *changes, uint64_t offset, uint64_t most_bytes)
{
	if (gated && planted == NO_LAST_PASS)
		return (struct range){ 0, 0 };
	return __real_changes_take(changes, offset, most_bytes);
}

int __wrap_pmraid_readv(struct pmraid *vol, const struct pmraid_read_iov *iov, size_t count)
{
	if (gated)
		run_once(&in_last_pass);
	return __real_pmraid_readv(vol, iov, count);
}

int __wrap_source_step(struct source *source, struct parcel *parcel, uint64_t most_bytes)
{
	int rc = __real_source_step(source, parcel, most_bytes);

	if (planted == BAD_EXTENT)
		parcel->extents[0].end = parcel->extents[0].start + PARCEL_BYTES + 1;
	if (planted == EARLY_END)
		parcel->is_last = true;
	return rc;
}

/* The release answers so to any type of packet that it does not know. */
bool __wrap_backup_serve(struct served_backup **backup, struct pmraid *vol, int fd,
			 const struct packet *packet)
{
	if (planted == OLD_LIBRARY)
		return !wire_send(fd, WIRE_ANSWER, -ENOTSUP, "unknown", strlen("unknown"));
	return __real_backup_serve(backup, vol, fd, packet);
}

int __wrap_open_above_stdio(const char *path, int flags)
{
	if (planted == NO_NAMELESS_FILES && (flags & O_TMPFILE) == O_TMPFILE)
		return -EOPNOTSUPP;
	return __real_open_above_stdio(path, flags);
}

int __wrap_fsync(int fd)
{
	if (!failing_fsync || atomic_fetch_sub(&failing_fsync, 1) > 1)
		return __real_fsync(fd);
	errno = EIO;
	return -1;
}
/* NOLINTEND(*-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static struct fixture *start(void **state, enum plant plant)
{
	planted = NOTHING;
	fixture_create_as(*state, PMRAID_LEVEL_LINEAR, 1, 0);
	model_write(*state, MIB, MIB, 0);
	planted = plant;
	return *state;
}

/* A thread that writes a count to LOW and then to HIGH, so that HIGH is never ahead. */
static struct {
	struct pmraid *vol;
	uint64_t count;
	pthread_t thread;
	bool running;
} pair;

static void *write_pair(void *arg)
{
	pair.count++;
	if (pmraid_write(pair.vol, &pair.count, sizeof(pair.count), LOW, 0) ||
	    pmraid_write(pair.vol, &pair.count, sizeof(pair.count), HIGH, 0))
		abort();
	return arg;
}

static bool write_pair_midway(struct attempt *attempt)
{
	write_pair(attempt);
	return false;
}

static void touch_high(void)
{
	assert_ok(pmraid_write(pair.vol, &pair.count, sizeof(pair.count), HIGH, 0));
}

/* Behind a gate the thread cannot finish, however long it is given. */
static void race_the_last_pass(void)
{
	assert_int_equal(pthread_create(&pair.thread, NULL, write_pair, NULL), 0);
	pair.running = planted != NO_GATE;
	if (pair.running)
		usleep(30000);
	else
		assert_int_equal(pthread_join(pair.thread, NULL), 0);
}

static bool keeps_order(struct attempt *attempt)
{
	uint64_t low, high;
	uint8_t *image;

	pair.vol = attempt->fix->vol;
	assert_ok(try_backup(attempt));
	if (pair.running)
		assert_int_equal(pthread_join(pair.thread, NULL), 0);
	pair.running = false;
	image = take_image(attempt->fix);
	memcpy(&low, image + LOW, sizeof(low));
	memcpy(&high, image + HIGH, sizeof(high));
	free(image);
	return high <= low;
}

static void without_the_last_pass_an_image_is_of_no_instant(void **state)
{
	struct attempt attempt = { .fix = start(state, NOTHING), .midway = write_pair_midway };

	assert_true(keeps_order(&attempt));
	planted = NO_LAST_PASS;
	assert_false(keeps_order(&attempt));
}

static void nor_is_it_without_the_gate(void **state)
{
	struct attempt attempt = { .fix = start(state, NOTHING) };

	pair.vol = attempt.fix->vol;
	write_pair(NULL);
	for (unsigned round = 0; round < 2; round++) {
		planted = round ? NO_GATE : NOTHING;
		before_gate = touch_high;
		in_last_pass = race_the_last_pass;
		assert_int_equal(keeps_order(&attempt), planted == NOTHING);
		assert_null(in_last_pass);
	}
}

struct long_call {
	struct pmraid *vol;
	atomic_bool running, may_end;
};

static void *make_long_call(void *arg)
{
	struct long_call *call = arg;
	unsigned ticket = grace_enter(&call->vol->grace);

	call->running = true;
	await(call->may_end);
	grace_leave(&call->vol->grace, ticket);
	return NULL;
}

static void *write_between_tries(void *arg)
{
	struct long_call *call = arg;

	for (unsigned tries = 1; tries <= 3; tries++) {
		await(busy_gates >= tries);
		if (pmraid_zero(call->vol, 8, 0, 0))
			abort();
	}
	call->may_end = true;
	return NULL;
}

/* The long call ends only once other writes have got through, so waiting for it would hang. */
static void a_long_call_holds_up_the_backup_and_not_the_writers(void **state)
{
	struct fixture *fix = start(state, NOTHING);
	struct long_call call = { .vol = fix->vol };
	pthread_t caller, writer;

	busy_gates = 0;
	assert_int_equal(pthread_create(&caller, NULL, make_long_call, &call), 0);
	await(call.running);
	assert_int_equal(pthread_create(&writer, NULL, write_between_tries, &call), 0);
	assert_backs_up(fix, true);
	assert_true(call.may_end);
	assert_int_equal(pthread_join(writer, NULL), 0);
	assert_int_equal(pthread_join(caller, NULL), 0);
}

static void a_tool_believes_no_parcel_that_makes_no_sense(void **state)
{
	struct attempt attempt = { .fix = start(state, BAD_EXTENT), .as_tool = true };

	assert_refused(try_backup(&attempt), EPROTO);
	planted = EARLY_END;
	assert_refused(try_backup(&attempt), EPROTO);
}

static void an_application_with_an_old_library_is_named(void **state)
{
	struct attempt attempt = { .fix = start(state, OLD_LIBRARY), .as_tool = true };

	assert_refused(try_backup(&attempt), ENOTSUP);
	assert_message_has("upgrade that, or stop the application");
}

/* The file is synced before and after it gets its name, and then its directory is. */
static void assert_each_sync_counts(struct fixture *fix)
{
	for (unsigned sync = 1; sync <= 3; sync++) {
		failing_fsync = sync;
		assert_refused(try_backup(&(struct attempt){ .fix = fix }), EIO);
	}
	assert_backs_up(fix, false);
}

static void an_image_that_is_not_durable_is_not_kept(void **state)
{
	assert_each_sync_counts(start(state, NOTHING));
}

static void nor_is_it_on_a_file_system_without_nameless_files(void **state)
{
	assert_each_sync_counts(start(state, NO_NAMELESS_FILES));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(without_the_last_pass_an_image_is_of_no_instant),
		FIXTURE_TEST(nor_is_it_without_the_gate),
		FIXTURE_TEST(a_long_call_holds_up_the_backup_and_not_the_writers),
		FIXTURE_TEST(a_tool_believes_no_parcel_that_makes_no_sense),
		FIXTURE_TEST(an_application_with_an_old_library_is_named),
		FIXTURE_TEST(an_image_that_is_not_durable_is_not_kept),
		FIXTURE_TEST(nor_is_it_on_a_file_system_without_nameless_files),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

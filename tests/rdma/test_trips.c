/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Counting round trips. While the fabric is cut off no answer can come, so work whose bytes all
 * leave meanwhile, and which sends nothing afterwards, has waited once.
 */
#include <unistd.h>

#include "member/backend.h"
#include "rig.h"

#define BLOCK (4 * KIB)
#define THREADS 8
#define BATCH 16

struct job {
	struct fixture *fix;
	pthread_t thread;
	unsigned first, count; /* of blocks, each in a row of its own */
	bool reads;
	atomic_int result; /* 1 until it is known */
	char bytes[BATCH][BLOCK];
};

static struct job jobs[THREADS];

static unsigned requests(void)
{
	return socket_fabric.sends + socket_fabric.puts;
}

static void *run_job(void *arg)
{
	struct job *job = arg;
	struct pmraid_read_iov to[BATCH];
	struct pmraid_iov from[BATCH];

	for (unsigned i = 0; i < job->count; i++) {
		uint64_t offset = (job->first + i) * REGION_BYTES;

		from[i] = (struct pmraid_iov){ offset, job->fix->model + offset, BLOCK };
		to[i] = (struct pmraid_read_iov){ offset, job->bytes[i], BLOCK };
	}
	job->result = job->reads ? pmraid_readv(job->fix->vol, to, job->count)
				 : pmraid_writev(job->fix->vol, from, job->count, 0);
	return NULL;
}

/* Return: how many requests it took. */
static unsigned run_in_one_trip(struct rig *rig, unsigned threads, unsigned count, bool reads)
{
	uint64_t blocks = (uint64_t)threads * count;
	uint64_t goal = socket_fabric.posted_bytes + blocks * (reads ? 2 * HEADER_BYTES : BLOCK);
	unsigned before = requests(), sent;

	for (unsigned i = 0; !reads && i < blocks; i++)
		rng_fill(&rig->fix->rng, rig->fix->model + i * REGION_BYTES, BLOCK);
	socket_fabric.cut_off = true;
	for (unsigned i = 0; i < threads; i++) {
		jobs[i] = (struct job){ rig->fix, .first = i * count, .count = count,
					.reads = reads, .result = 1 };
		assert_int_equal(pthread_create(&jobs[i].thread, NULL, run_job, &jobs[i]), 0);
	}
	wait_until(socket_fabric.posted_bytes >= goal);
	sent = requests();
	for (unsigned i = 0; i < threads; i++)
		assert_int_equal(jobs[i].result, 1);
	socket_fabric.cut_off = false;
	for (unsigned i = 0; i < threads; i++) {
		pthread_join(jobs[i].thread, NULL);
		assert_int_equal(jobs[i].result, 0);
		for (unsigned j = 0; reads && j < count; j++)
			model_compare(rig->fix, jobs[i].bytes[j], BLOCK,
				      (i * count + j) * REGION_BYTES);
	}
	assert_int_equal(requests(), sent);
	return sent - before;
}

static void start(struct rig *rig)
{
	rig_create(rig, PMRAID_OPEN_NO_THREAD);
	model_write(rig->fix, BLOCK, 0, 0);
}

static void a_write_or_a_batch_waits_once(void **state)
{
	struct rig *rig = *state;
	unsigned sends, puts;

	start(rig);
	sends = socket_fabric.sends;
	puts = socket_fabric.puts;
	assert_int_equal(run_in_one_trip(rig, 1, 1, false), 1);
	assert_int_equal(run_in_one_trip(rig, 1, BATCH, false), 1 + BATCH / 4);
	/* By the appliance method the target's program is sent nothing. */
	if (rig_is_appliance(rig))
		assert_int_equal(socket_fabric.sends, sends);
	else
		assert_int_equal(socket_fabric.puts, puts);
	await_mirror(rig);
}

static void threads_pipeline(void **state)
{
	struct rig *rig = *state;

	start(rig);
	assert_in_range(run_in_one_trip(rig, THREADS, 1, false), 2, THREADS);
	assert_in_range(run_in_one_trip(rig, 4, 6, false), 6, 4 * 6);
	await_mirror(rig);
}

static void a_batch_of_reads_waits_once(void **state)
{
	struct rig *rig = *state;

	start(rig);
	model_write(rig->fix, BATCH * REGION_BYTES, 0, 0);
	assert_ok(rig_try_open(rig, SLOT(1), PMRAID_OPEN_DEGRADED | PMRAID_OPEN_NO_THREAD));
	assert_int_equal(run_in_one_trip(rig, 1, BATCH, true), BATCH);
	assert_int_equal(run_in_one_trip(rig, THREADS, 2, true), 2 * THREADS);
}

static struct {
	const char *path;
	uint64_t offset;
	char bytes[BLOCK];
} watched;

static void look_at_the_local_copy(void)
{
	file_read(watched.path, watched.bytes, BLOCK, watched.offset);
}

static void the_request_leaves_before_the_local_stores(void **state)
{
	struct rig *rig = *state;
	char old[BLOCK];

	start(rig);
	memcpy(old, rig->fix->model, BLOCK);
	watched.path = rig->fix->members[0];
	watched.offset = member_info(rig->fix->vol, 0).data_offset;
	socket_fabric.before_post = look_at_the_local_copy;
	model_write(rig->fix, BLOCK, 0, 0);
	socket_fabric.before_post = NULL;
	assert_memory_equal(watched.bytes, old, BLOCK);
}

static void an_empty_write_does_not_lower_the_ticket(void **state)
{
	struct rig *rig = *state;
	struct member *member;
	uint64_t ticket = 0;

	far_start(rig->far);
	assert_ok(member_open(rig->far->uri.text, MEMBER_WRITE,
			      &(struct connect_opts){ .timeout_ms = PATIENCE_MS }, &member));
	for (unsigned i = 0; i < 2 * WINDOW * MOST_OPS; i++) {
		uint64_t next = member->ops->write(member, 16 * MIB + i * BLOCK / 2, "x", i % 2);

		assert_true(next && next >= ticket);
		ticket = next;
	}
	assert_true(member->ops->fence(member, ticket, false, FENCE_CLAIMED));
	member_close(member);
}

/* The adapter carries out a put at once, and the target's program makes zeros when it gets to it.
 */
static void a_put_does_not_overtake_a_request(void **state)
{
	struct rig *rig = *state;
	struct member *member;

	far_start(rig->far);
	assert_ok(member_open(rig->far->uri.text, MEMBER_WRITE,
			      &(struct connect_opts){ .timeout_ms = PATIENCE_MS }, &member));
	for (uint64_t at = 16 * MIB; at < MEMBER_BYTES; at += MOST_ZERO_BYTES) {
		uint64_t last = at + MOST_ZERO_BYTES - 1, ticket;
		char found;

		assert_true(member->ops->write(member, at, NULL, MOST_ZERO_BYTES));
		ticket = member->ops->write(member, last, "x", 1);
		assert_true(member->ops->fence(member, ticket, false, FENCE_CLAIMED));
		file_read(rig->far->file.text, &found, 1, last);
		assert_int_equal(found, 'x');
	}
	member_close(member);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_FOR_BOTH_METHODS(a_write_or_a_batch_waits_once),
		RIG_FOR_BOTH_METHODS(threads_pipeline),
		RIG_TEST(a_batch_of_reads_waits_once),
		RIG_FOR_BOTH_METHODS(the_request_leaves_before_the_local_stores),
		RIG_FOR_BOTH_METHODS(an_empty_write_does_not_lower_the_ticket),
		RIG_FOR_BOTH_METHODS(a_put_does_not_overtake_a_request),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

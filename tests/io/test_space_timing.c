/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A tmpfs that fills up, or gets space, at the worst moment. A fake backend, and two functions that
 * the linker wraps, let a test act between two of the library's steps.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mount.h>
#include <time.h>
#include <unistd.h>

#include "fake_files.h"
#include "member/media.h"
#include "meta/observer.h"
#include "meta/query.h"

#undef for_each_bit	 /* the library and the tests each have their own */
#define place test_place /* and their own struct of this name */
#include "tamper.h"
#include "tmpfs.h"

#define PATIENCE_SECONDS 20
#define UNWRITTEN_AT (6 * MIB) /* the start of a row on every level */

static const struct shape plain_shapes[] = { PLAIN_SHAPES };
static const struct shape parity_shapes[] = { STRIPED(4, 3), STRIPED(5, 4), STRIP_SHAPE };
static const struct shape with_checked[] = { STRIPED(4, 3), STRIPED(5, 4), STRIP_SHAPE,
					     CHECKED(5, 4, 0), CHECKED(5, 4, 4 * KIB) };
static const struct shape simple_shapes[] = { UNSTRIPED(1, 2), STRIPED(5, 4) };
static const struct shape mirrors[] = { UNSTRIPED(1, 2) };

static struct path top;
static struct fixture *running;
static char *map;

enum moment {
	BEFORE_BOUNCING,
	BEFORE_HEALING,
	AFTER_CLEARING,
	IN_PLACE_OF_RETIRING
};

static enum moment awaited;
static void (*action)(struct fixture *fix);

static void act_at(enum moment moment, void (*act)(struct fixture *fix))
{
	awaited = moment;
	action = act;
}

/* Runs the action that awaits this moment, once. Return: whether there was one. */
static bool reach(enum moment moment)
{
	void (*act)(struct fixture *fix) = moment == awaited ? action : NULL;

	if (act) {
		action = NULL;
		act(running);
	}
	return act;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void __real_damage_set_bouncing(struct damage *damage, bool bouncing);
void __wrap_damage_set_bouncing(struct damage *damage, bool bouncing);
int __real_heal_span(struct pmraid *vol, struct group *group, struct span span);
int __wrap_heal_span(struct pmraid *vol, struct group *group, struct span span);

void __wrap_damage_set_bouncing(struct damage *damage, bool bouncing)
{
	reach(BEFORE_BOUNCING);
	__real_damage_set_bouncing(damage, bouncing);
}

int __wrap_heal_span(struct pmraid *vol, struct group *group, struct span span)
{
	reach(BEFORE_HEALING);
	return __real_heal_span(vol, group, span);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static int clear_and_act(struct member *member, uint64_t offset, uint64_t len)
{
	int rc = file_ops.clear(member, offset, len);

	reach(AFTER_CLEARING);
	return rc;
}

/* The member in slot 1, whose store to retire a record can be made to fault for want of space. */
static struct {
	struct member *member;
	const struct kernel *real_kernel;
	struct kernel kernel;
	uint64_t fault_at; /* 0 until it has faulted */
	uint64_t hole_at;
} second;

static void store_or_fault(char *media, const char *src, size_t len, bool flush)
{
	if (src == zeros && len == sizeof(uint64_t) && reach(IN_PLACE_OF_RETIRING)) {
		second.fault_at = (uint64_t)(media - second.member->base);
		guard_escape(&(struct fault){ second.member, second.fault_at, 0 });
	}
	second.real_kernel->store(media, src, len, flush);
}

/* The page that faulted lacks space for as long as the hole that the test made does. */
static enum page_space reserve_like_the_hole(struct member *member, uint64_t offset, bool to_store)
{
	if (member == second.member && second.fault_at && offset == second.fault_at)
		offset = second.hole_at;
	return file_ops.reserve_page(member, offset, to_store);
}

/* A volume asks for the health of each member as it gives it a slot and its vector loops. */
static void intercept_second_member(struct member *member, struct member_health *health)
{
	file_ops.read_health(member, health);
	if (member->slot != 1 || member->kernel == &second.kernel)
		return;
	second.member = member;
	second.fault_at = 0;
	second.real_kernel = member->kernel;
	second.kernel = *member->kernel;
	second.kernel.store = store_or_fault;
	member->kernel = &second.kernel;
}

static void make_room(void)
{
	tmpfs_limit(top.text, 1024 * MIB);
}

static void punch_and_fill_up(struct fixture *fix, unsigned slot, uint64_t at)
{
	int fd = assert_sys(open(fix->members[slot], O_RDWR | O_CLOEXEC));

	assert_sys(
		fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)at, PAGE_BYTES));
	close(fd);
	tmpfs_limit(top.text, 0);
}

/* The page must hold zeros. */
static void run_short_at(struct fixture *fix, uint64_t offset)
{
	struct place place = place_of(fix, offset);

	punch_and_fill_up(fix, place.slot, place.at);
}

static struct fixture *start(void **state)
{
	running = *state;
	action = NULL;
	make_room();
	fixture_use_directory(running, top.text);
	start_volume(running, PMRAID_OPEN_NO_THREAD);
	return running;
}

static void write_survives_a_crash_and_a_loss(struct fixture *fix, uint64_t offset)
{
	unsigned slot = place_of(fix, offset).slot;

	model_write(fix, PAGE_BYTES, offset, 0);
	close_as_if_killed(fix);
	fix->away = SLOT(slot);
	fixture_open(fix, PMRAID_OPEN_DEGRADED);
	model_check(fix, FILLED_BYTES, 0);
}

static void scrub_is_refused(struct fixture *fix)
{
	assert_ok(pmraid_scrub(fix->vol, PMRAID_SCRUB_REPAIR));
	assert_refused(pmraid_wait(fix->vol, WAIT_MS), ENOSPC);
	make_room();
}

static void a_refused_repair_casts_no_doubt_on_a_later_write(void **state)
{
	struct fixture *fix = start(state);
	struct place place = place_of(fix, 0);

	punch_and_fill_up(fix, first_slot(place.guards), place.at);
	scrub_is_refused(fix);
	write_survives_a_crash_and_a_loss(fix, 0);
}

/* The store only pretends to fault, as a hole in its place would lose the record. */
static void refuse_for_want_of_space(struct fixture *fix)
{
	second.hole_at = place_of(fix, UNWRITTEN_AT).at;
	punch_and_fill_up(fix, 1, second.hole_at);
}

static void a_repair_is_not_done_until_its_record_is_gone(void **state)
{
	struct fixture *fix = start(state);
	struct place place = place_of(fix, 0);

	scribble(fix->members[first_slot(place.guards)], place.at);
	act_at(IN_PLACE_OF_RETIRING, refuse_for_want_of_space);
	scrub_is_refused(fix);
	write_survives_a_crash_and_a_loss(fix, 0);
}

static uint64_t second_chunk(struct fixture *fix)
{
	return fix->shape.page_bytes ? zone_info(fix->vol, 0).fragment_bytes : TEST_CHUNK_BYTES;
}

static void run_short_in_the_second_chunk(struct fixture *fix)
{
	run_short_at(fix, second_chunk(fix));
}

/* Only the repair's record then says that the zeros at the start of the volume are rubbish. */
static struct fixture *stop_a_repair_after_clearing(void **state)
{
	struct fixture *fix = start(state);
	struct place place = place_of(fix, 0);
	struct block_runs hole = runs_of_block(fix, second_chunk(fix));

	for (const struct block_run *run = hole.runs; run < hole.runs + hole.count; run++) {
		assert_ok(pmraid_zero(fix->vol, run->len, run->offset, 0));
		memset(fix->model + run->offset, 0, run->len);
	}
	poison_file(fix->members[place.slot], place.at);
	act_at(AFTER_CLEARING, run_short_in_the_second_chunk);
	model_check(fix, PAGE_BYTES, 0);
	assert_null(action);
	make_room();
	return fix;
}

static void a_close_finishes_a_repair(void **state)
{
	struct fixture *fix = stop_a_repair_after_clearing(state);

	fixture_open(fix, 0);
	model_check(fix, FILLED_BYTES, 0);
}

static void a_write_finishes_the_repair_whose_cell_it_needs(void **state)
{
	struct fixture *fix = stop_a_repair_after_clearing(state);
	uint64_t row = 1;

	while (cell_of(row) != cell_of(0))
		row++;
	model_write(fix, fix->vol->geometry->groups->row_bytes,
		    row * fix->vol->geometry->groups->row_bytes, 0);
	close_as_if_killed(fix);
	fixture_open(fix, 0);
	model_check(fix, FILLED_BYTES, 0);
}

static void read_a_hole_while(struct fixture *fix, enum moment moment,
			      void (*act)(struct fixture *fix))
{
	char byte;

	run_short_at(fix, UNWRITTEN_AT);
	act_at(moment, act);
	assert_ok(pmraid_read(fix->vol, &byte, 1, UNWRITTEN_AT));
	assert_null(action);
	model_check(fix, PAGE_BYTES, UNWRITTEN_AT);
}

static void write_the_page(struct fixture *fix)
{
	make_room();
	model_write(fix, PAGE_BYTES, UNWRITTEN_AT, 0);
}

static void a_read_of_a_hole_undoes_no_write(void **state)
{
	read_a_hole_while(start(state), BEFORE_BOUNCING, write_the_page);
}

static void store_through_the_map(struct fixture *fix)
{
	make_room();
	rng_fill(&fix->rng, fix->model + UNWRITTEN_AT, PAGE_BYTES);
	memcpy(map, fix->model + UNWRITTEN_AT, PAGE_BYTES);
	assert_ok(pmraid_persist(fix->vol, map, PAGE_BYTES));
}

static void a_read_of_a_hole_undoes_no_store_through_a_map(void **state)
{
	struct fixture *fix = start(state);

	assert_ok(pmraid_map(fix->vol, (void **)&map, PAGE_BYTES, UNWRITTEN_AT, PMRAID_MAP_WRITE));
	read_a_hole_while(fix, BEFORE_HEALING, store_through_the_map);
}

/* While its member is being replaced, a plain group's write does finish in a bounce page. */
static void a_refused_write_undoes_no_store_through_a_later_map(void **state)
{
	struct fixture *fix = start(state);
	unsigned slot = place_of(fix, UNWRITTEN_AT).slot;
	struct path old = start_replacing(fix, slot);
	struct path joiner = fix->paths[slot];

	fix->paths[slot] = old;
	run_short_at(fix, UNWRITTEN_AT);
	assert_refused(pmraid_write(fix->vol, "refused", 8, UNWRITTEN_AT, 0), ENOSPC);
	file_resize(joiner.text, 0);
	tmpfs_limit(top.text, 0);
	assert_refused(pmraid_wait(fix->vol, WAIT_MS), EIO);
	make_room();
	assert_ok(pmraid_map(fix->vol, (void **)&map, PAGE_BYTES, UNWRITTEN_AT, PMRAID_MAP_WRITE));
	store_through_the_map(fix);
	model_check(fix, PAGE_BYTES, UNWRITTEN_AT);
}

static void a_waiting_atomic_write_is_finished_over_a_bad_block(void **state)
{
	struct fixture *fix = start(state);
	struct place place = place_of(fix, 0);
	struct pmraid_iov batch[] = { { UNWRITTEN_AT, fix->model + UNWRITTEN_AT, PAGE_BYTES },
				      { 0, fix->model, PAGE_BYTES } };

	rng_fill(&fix->rng, fix->model + UNWRITTEN_AT, PAGE_BYTES);
	rng_fill(&fix->rng, fix->model, PAGE_BYTES);
	run_short_at(fix, UNWRITTEN_AT);
	assert_refused(pmraid_writev(fix->vol, batch, COUNT_OF(batch), PMRAID_WRITE_ATOMIC),
		       ENOSPC);
	make_room();
	poison_file(fix->members[place.slot], place.at);
	model_check(fix, PAGE_BYTES, UNWRITTEN_AT);
	assert_int_equal(poisoned_pages(), 0);
	assert_whole(fix);
}

static void report_as_machine_check(int signo, siginfo_t *info, void *context)
{
	info->si_code = BUS_MCEERR_AR;
	info->si_addr_lsb = (short)lowest_bit(PAGE_BYTES);
	if (!pmraid_handle_sigbus(info, context))
		(void)signal(signo, SIG_DFL);
}

static void *bounce_the_first_page(void *member)
{
	bounce_add(member, running->vol->geometry->groups->data_offset);
	return NULL;
}

struct bouncer {
	pthread_t thread;
	int start_error, late;
};

static void bounce_meanwhile(const struct pinned *pin, void *arg)
{
	struct timespec deadline = { .tv_sec = time(NULL) + PATIENCE_SECONDS };
	struct bouncer *bouncer = arg;

	bouncer->start_error = pthread_create(&bouncer->thread, NULL, bounce_the_first_page,
					      pin->membership->slots[0].holder);
	if (!bouncer->start_error)
		bouncer->late = pthread_timedjoin_np(bouncer->thread, NULL, &deadline);
}

/* A thread that has the membership pinned may be waiting for the list of bounce pages. */
static void poison_under_a_bounce_page_needs_no_pin(void **state)
{
	struct fixture *fix = start(state);
	struct sigaction handler = { .sa_sigaction = report_as_machine_check,
				     .sa_flags = SA_SIGINFO };
	struct bouncer bouncer = { 0 };

	assert_ok(pmraid_map(fix->vol, (void **)&map, PAGE_BYTES, 0, 0));
	poison_file(fix->members[0], fix->vol->geometry->groups->data_offset);
	assert_sys(sigaction(SIGBUS, &handler, NULL));
	assert_true(meta_pin(fix->vol, bounce_meanwhile, &bouncer));
	assert_int_equal(bouncer.start_error, 0);
	if (bouncer.late)
		pthread_join(bouncer.thread, NULL);
	assert_int_equal(bouncer.late, 0);
	model_compare(fix, map, PAGE_BYTES, 0);
}

/* In each round, another thread has disarmed the canary before this thread's fault is diagnosed. */
static void the_canary_never_gets_a_bounce_page(void **state)
{
	struct fixture *fix = start(state);
	struct member *member = meta_slot(fix->vol, 0).holder;

	for (unsigned round = 0; round < 2; round++) {
		assert_true(atomic_load(&member->fingerprints.canary));
		punch_and_fill_up(fix, 0, member->bytes - PAGE_BYTES);
		fingerprints_verify(member);
		member_note_fault(&(struct fault){ member, member->bytes - 1, 0 });
		assert_false(member_has_bounces(member));
		make_room();
		fingerprints_verify(member);
	}
}

/* Rows share pages where the system's pages are larger than a chunk. */
static void a_read_of_a_hole_that_rows_share_fails_nobody(void **state)
{
	struct fixture *fix = start(state);

	meta_slot(fix->vol, place_of(fix, UNWRITTEN_AT).slot).holder->rows_share_pages = true;
	run_short_at(fix, UNWRITTEN_AT);
	model_check(fix, PAGE_BYTES, UNWRITTEN_AT);
	assert_failed_slots(fix, 0);
}

int main(void)
{
	int failed = 0;

	fake_file_ops.clear = clear_and_act;
	fake_file_ops.reserve_page = reserve_like_the_hole;
	fake_file_ops.read_health = intercept_second_member;
	top = scratch_make(NULL);
	if (!tmpfs_mount(top.text, 200 * MIB)) {
		perror("skipped: cannot mount a tmpfs");
		rmdir(top.text);
		return 77;
	}
	sigbus_setup();
	failed += RUN_FOR_SHAPES(a_refused_repair_casts_no_doubt_on_a_later_write, parity_shapes);
	failed += RUN_FOR_SHAPES(a_repair_is_not_done_until_its_record_is_gone, parity_shapes);
	failed += RUN_FOR_SHAPES(a_close_finishes_a_repair, parity_shapes);
	failed += RUN_FOR_SHAPES(a_write_finishes_the_repair_whose_cell_it_needs, parity_shapes);
	failed += RUN_FOR_SHAPES(a_read_of_a_hole_undoes_no_write, plain_shapes);
	failed += RUN_FOR_SHAPES(a_read_of_a_hole_undoes_no_store_through_a_map, plain_shapes);
	failed += RUN_FOR_SHAPES(a_refused_write_undoes_no_store_through_a_later_map, plain_shapes);
	failed +=
		RUN_FOR_SHAPES(a_waiting_atomic_write_is_finished_over_a_bad_block, simple_shapes);
	failed += RUN_FOR_SHAPES(poison_under_a_bounce_page_needs_no_pin, mirrors);
	failed += RUN_FOR_SHAPES(the_canary_never_gets_a_bounce_page, mirrors);
	failed += RUN_FOR_SHAPES(a_read_of_a_hole_that_rows_share_fails_nobody, with_checked);
	if (!umount2(top.text, MNT_DETACH))
		rmdir(top.text);
	return failed != 0;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel poisons a huge page of a devdax mirror while a program has it mapped. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "faults.h"
#include "process.h"

#define HUGE_PAGE (2 * MIB)
#define MAPPED_BYTES (2 * HUGE_PAGE)

/* The head of the second huge page, and a block inside it. */
static const uint64_t victims[] = { HUGE_PAGE, HUGE_PAGE + 0x105000 };

static void make_mirror(struct fixture *fix)
{
	create_filled(fix, PMRAID_LEVEL_1, 2);
	model_write(fix, HUGE_PAGE, HUGE_PAGE, 0);
}

/* Maps with a new handle, which has touched no data unless it is made to. */
static char *map_afresh(struct fixture *fix, uint64_t victim, bool touch)
{
	void *map = NULL;

	fixture_open(fix, 0);
	if (touch)
		model_write(fix, BLOCK, victim, 0);
	assert_ok(pmraid_map(fix->vol, &map, MAPPED_BYTES, 0, 0));
	model_compare(fix, (char *)map + victim, BLOCK, victim);
	return map;
}

static void assert_unharmed(struct fixture *fix, char *map, uint64_t victim)
{
	model_compare(fix, map + HUGE_PAGE, HUGE_PAGE, HUGE_PAGE);
	model_check(fix, BLOCK, victim);
	model_write(fix, BLOCK, victim, 0);
	model_compare(fix, map + victim, BLOCK, victim);
	assert_ok(pmraid_unmap(fix->vol, map));
}

/* MADV_HWPOISON signals its caller, with the address of the first mapping that the kernel finds. */
static void poison_under_a_map_is_survived(void **state)
{
	struct fixture *fix = *state;

	make_mirror(fix);
	for (unsigned round = 0; round < 2 * COUNT_OF(victims); round++) {
		uint64_t victim = victims[round % COUNT_OF(victims)];
		bool touch = round >= COUNT_OF(victims);
		char *map = map_afresh(fix, victim, touch);

		print_message("poisoning +%#lx, which the library has %stouched\n", victim,
			      touch ? "" : "not ");
		assert_sys(madvise(map + victim, BLOCK, MADV_HWPOISON));
		assert_unharmed(fix, map, victim);
	}
	assert_whole(fix);
}

struct target {
	struct pmraid_member_info member;
	uint64_t victim;
};

static void leave(int signo)
{
	_exit(signo == SIGBUS ? 0 : 1);
}

static int poison_as_another_program(void *argument)
{
	const struct target *target = argument;
	int fd = assert_sys(open(target->member.path, O_RDONLY | O_CLOEXEC));
	char *device = mmap(NULL, target->member.size_bytes, PROT_READ, MAP_SHARED, fd, 0);
	sigset_t none;

	sigemptyset(&none);
	if (device == MAP_FAILED || signal(SIGBUS, leave) == SIG_ERR ||
	    pthread_sigmask(SIG_SETMASK, &none, NULL))
		return 1;
	assert_sys(madvise(device + target->member.data_offset + target->victim, BLOCK,
			   MADV_HWPOISON));
	return 1;
}

/* The signal is held back for a moment, which shows that it was sent. */
static void take_early_warning(struct fixture *fix, uint64_t victim)
{
	struct pmraid_extent extent = { .sz = sizeof(extent) };
	struct target target = { .victim = victim };
	sigset_t bus, pending;

	assert_ok(pmraid_locate(fix->vol, victim, &extent));
	target.member = member_info(fix->vol, extent.slot);
	sigemptyset(&bus);
	sigaddset(&bus, SIGBUS);
	assert_ok(pthread_sigmask(SIG_BLOCK, &bus, NULL));
	assert_int_equal(child_run(poison_as_another_program, &target), 0);
	assert_sys(sigpending(&pending));
	assert_true(sigismember(&pending, SIGBUS));
	assert_ok(pthread_sigmask(SIG_UNBLOCK, &bus, NULL));
}

/* With early kill, poison that another program finds arrives as BUS_MCEERR_AO. */
static void an_early_warning_is_survived(void **state)
{
	struct fixture *fix = *state;
	char *map;

	make_mirror(fix);
	assert_sys(prctl(PR_MCE_KILL, PR_MCE_KILL_SET, PR_MCE_KILL_EARLY, 0, 0));
	print_message("with no map\n");
	take_early_warning(fix, victims[1]);
	model_check(fix, HUGE_PAGE, HUGE_PAGE);
	for (unsigned touch = 0; touch < 2; touch++) {
		print_message("under a map, which the library has %stouched\n",
			      touch ? "" : "not ");
		map = map_afresh(fix, victims[1], touch);
		take_early_warning(fix, victims[1]);
		assert_unharmed(fix, map, victims[1]);
	}
	assert_whole(fix);
}

int main(int argc, char *argv[])
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(poison_under_a_map_is_survived),
		FIXTURE_TEST(an_early_warning_is_survived),
	};

	return run_named_test(argc, argv, tests, COUNT_OF(tests));
}

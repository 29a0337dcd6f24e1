// SPDX-License-Identifier: BSD-3-Clause
#include "backups.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/names.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "reporter.h"

#define DEFAULT_BYTES (512 * MIB)
#define COPY_BYTES MIB
#define WRITE_BYTES (4 * KIB)

enum copier {
	COPIER_RAW,
	COPIER_TOOL,
	COPIER_OWN,
	COPIER_COUNT
};

struct stand {
	struct pmraid *vol, *tool;
	uint64_t size;
	unsigned char *data; /* what the volume holds */
	char image[SCRATCH_FILE_PATH_BYTES];

	atomic_bool stopping;
	int write_error;
	double longest_write_ns;
};

static int checked(int err)
{
	if (err && err != -ECANCELED)
		complain_library();
	return err ? -1 : 0;
}

static uint64_t next_random(uint64_t *state)
{
	*state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return *state ^ *state >> 32;
}

/* The least that can make the file: one copy, straight from memory into the page cache. */
static int copy_raw(const struct stand *stand)
{
	int fd = open(stand->image, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	uint64_t done = 0;
	ssize_t put = 1;
	bool ok;

	while (fd >= 0 && put > 0 && done < stand->size) {
		put = write(fd, stand->data + done, MIN(COPY_BYTES, stand->size - done));
		done += put > 0 ? (uint64_t)put : 0;
	}
	ok = fd >= 0 && done == stand->size && !fsync(fd);
	if (!ok)
		complain("cannot write %s: %s", stand->image, strerror(errno));
	if (fd >= 0)
		close(fd);
	return ok ? 0 : -1;
}

static int stop_on_signal(void *arg, uint64_t done_bytes, uint64_t total_bytes)
{
	(void)arg;
	(void)done_bytes;
	(void)total_bytes;
	return scratch_interrupted();
}

static int back_up(const struct stand *stand, struct pmraid *vol,
		   struct pmraid_backup_report *report)
{
	const struct pmraid_backup_opts opts = { .sz = sizeof(opts), .progress = stop_on_signal };

	return checked(pmraid_backup(vol, stand->image, &opts, report));
}

static int check_and_remove_image(const struct stand *stand)
{
	unsigned char *buffer = buffer_new(COPY_BYTES);
	int fd = open(stand->image, O_RDONLY | O_CLOEXEC);
	uint64_t done = 0;
	ssize_t got = -1;

	while (fd >= 0 && (got = read(fd, buffer, COPY_BYTES)) > 0 &&
	       (uint64_t)got <= stand->size - done &&
	       !memcmp(buffer, stand->data + done, (size_t)got))
		done += (uint64_t)got;
	if (fd >= 0)
		close(fd);
	free(buffer);
	if (!got && done == stand->size && !unlink(stand->image))
		return 0;
	complain("the image differs from the volume after byte %" PRIu64, done);
	return -1;
}

/* Return: bytes a second, or -1 after printing why. */
static double time_copy(const struct stand *stand, enum copier copier)
{
	double start = now_seconds(), seconds;
	int err = copier == COPIER_RAW
			  ? copy_raw(stand)
			  : back_up(stand, copier == COPIER_TOOL ? stand->tool : stand->vol, NULL);

	seconds = now_seconds() - start;
	return err || check_and_remove_image(stand) ? -1 : (double)stand->size / seconds;
}

/* It writes the bytes that are there, so that the image can still be checked. */
static void *keep_writing(void *arg)
{
	struct stand *stand = arg;
	uint64_t state = 1;
	double last = now_seconds();

	stand->longest_write_ns = 0;
	do {
		uint64_t offset = next_random(&state) % (stand->size / WRITE_BYTES) * WRITE_BYTES;
		double now;

		stand->write_error = checked(
			pmraid_write(stand->vol, stand->data + offset, WRITE_BYTES, offset, 0));
		now = now_seconds();
		stand->longest_write_ns = MAX(stand->longest_write_ns, (now - last) * 1e9);
		last = now;
	} while (!stand->write_error && !atomic_load(&stand->stopping));
	return NULL;
}

static int back_up_beside_writer(struct stand *stand, struct pmraid_backup_report *report)
{
	pthread_t writer;
	int err;

	atomic_store(&stand->stopping, false);
	err = pthread_create(&writer, NULL, keep_writing, stand);
	if (err) {
		complain("cannot start a thread: %s", strerror(err));
		return -1;
	}
	err = back_up(stand, stand->tool, report);
	atomic_store(&stand->stopping, true);
	pthread_join(writer, NULL);
	return err || stand->write_error ? -1 : check_and_remove_image(stand);
}

static int run_rounds(struct stand *stand, unsigned rounds, struct backup_result *result)
{
	double speeds[COPIER_COUNT][MAX_ROUNDS];
	double longest[MAX_ROUNDS], pauses[MAX_ROUNDS], copies[MAX_ROUNDS];

	for (unsigned round = 0; round < rounds; round++) {
		struct pmraid_backup_report report = { .sz = sizeof(report) };

		for (unsigned turn = 0; turn < COPIER_COUNT; turn++) {
			enum copier copier = side_at(turn, round, COPIER_COUNT);

			speeds[copier][round] = time_copy(stand, copier);
			if (speeds[copier][round] < 0)
				return -1;
		}
		if (back_up_beside_writer(stand, &report))
			return -1;
		longest[round] = stand->longest_write_ns;
		pauses[round] = (double)report.pause_ns;
		copies[round] = (double)report.copied_bytes / (double)stand->size;
	}
	result->size_bytes = stand->size;
	result->ratio = summarise_ratios(speeds[COPIER_TOOL], speeds[COPIER_RAW], rounds);
	result->own_ratio = summarise_ratios(speeds[COPIER_OWN], speeds[COPIER_RAW], rounds);
	result->bytes_per_second = summarise(speeds[COPIER_TOOL], rounds);
	result->raw_bytes_per_second = summarise(speeds[COPIER_RAW], rounds);
	result->longest_write_ns = summarise(longest, rounds);
	result->pause_ns = summarise(pauses, rounds);
	result->copies = summarise(copies, rounds);
	return 0;
}

static int open_as(struct pmraid **vol, const struct members *members, uint64_t flags)
{
	const struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = flags };

	return checked(pmraid_open(vol, members->list, members->count, &opts));
}

static int fill(struct stand *stand)
{
	uint64_t state = (uint64_t)(now_seconds() * 1e9);

	stand->size = pmraid_size(stand->vol);
	stand->data = buffer_new(stand->size);
	for (uint64_t at = 0; at < stand->size; at += sizeof(state)) {
		uint64_t word = next_random(&state);

		memcpy(stand->data + at, &word, sizeof(word));
	}
	return checked(pmraid_write(stand->vol, stand->data, stand->size, 0, PMRAID_WRITE_FRESH));
}

/* The subject's own handle has no service thread for a tool to reach, so it is opened anew. */
static int run_in(const char *dir, const struct subject_setup *setup, unsigned rounds,
		  struct backup_result *result)
{
	static struct members members;
	struct stand stand = { 0 };
	void *made;
	int err;

	members_list(&members, dir, setup->layout->members);
	(void)snprintf(stand.image, sizeof(stand.image), "%s/image", dir);
	if (subject_pmraid.open(&made, dir, setup))
		return -1;
	err = subject_pmraid_describe(made, &result->volume);
	err = subject_pmraid.close(made) || err ||
	      open_as(&stand.vol, &members, PMRAID_OPEN_PREFAULT) ||
	      open_as(&stand.tool, &members, PMRAID_OPEN_CONTROL) || fill(&stand) ||
	      run_rounds(&stand, rounds, result);
	free(stand.data);
	err |= checked(pmraid_close(stand.tool));
	return checked(pmraid_close(stand.vol)) || err ? -1 : 0;
}

static struct subject_setup setup_of(const struct benchmark *benchmark, const struct layout *layout)
{
	return (struct subject_setup){ .layout = layout,
				       .working_set_bytes = benchmark->working_set_bytes
								    ? benchmark->working_set_bytes
								    : DEFAULT_BYTES,
				       .dir = benchmark->dir };
}

/* The image is no larger than the members that hold data. */
static int check_space(const struct machine *machine, struct subject_setup setup)
{
	uint64_t members = subject_pmraid.footprint_bytes(&setup);
	uint64_t needed = members + members / setup.layout->members * setup.layout->data_members;

	if (needed <= machine->free_bytes)
		return 0;
	complain("a level %s volume and its image need %" PRIu64 " MiB in %s, which has room for "
		 "%" PRIu64 " MiB; make room, name another tmpfs with --dir, or choose a smaller "
		 "--working-set",
		 level_name(setup.layout->level), needed / MIB, machine->dir,
		 machine->free_bytes / MIB);
	return -1;
}

static int run_volume(const struct run *run, struct subject_setup setup,
		      struct backup_result *result)
{
	struct scratch scratch;
	int err;

	if (scratch_make(&scratch, run->machine.dir))
		return -1;
	err = run_in(scratch.path, &setup, run->rounds, result);
	return scratch_remove(&scratch) || err ? -1 : 0;
}

int backups_run(const struct benchmark *benchmark)
{
	const struct reporter *reporter = benchmark->json ? &reporter_json : &reporter_table;
	struct backup_result results[LAYOUT_COUNT];
	struct run run = { .rounds = benchmark->rounds };
	unsigned count = 0;

	if (machine_probe(&run.machine, benchmark->dir))
		return -1;
	for (unsigned i = 0; i < LAYOUT_COUNT; i++) {
		struct layout layout = layouts[i];

		if (!(benchmark->levels & LEVEL_BIT(layout.level)))
			continue;
		layout.page_bytes = benchmark->page_bytes;
		layout.checksums = benchmark->checksums;
		if (check_space(&run.machine, setup_of(benchmark, &layout)))
			return -1;
		results[count++].layout = layout;
	}
	for (unsigned i = 0; i < count; i++)
		if (run_volume(&run, setup_of(benchmark, &results[i].layout), &results[i]))
			return -1;
	reporter->backups(&run, results, count);
	return report_flush() ? 0 : -1;
}

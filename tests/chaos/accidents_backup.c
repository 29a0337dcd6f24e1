/* SPDX-License-Identifier: BSD-3-Clause */
/* A backup beside the workers, of a volume in any state. journal.c judges its image. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "journal.h"
#include "kill.h"
#include "maps.h"
#include "outages.h"
#include "report.h"
#include "workers.h"
#include "writer.h"

/* A busy machine may keep a backup from catching up, so the workers stop after this long. */
#define MOST_RACE_NS UINT64_C(15000000000)
#define IMAGE_NAME "image"
#define PARTIAL_PREFIX "partial-backup-"

struct race {
	uint64_t began_ns;
	bool has_ended;
};

static struct path image_path(void)
{
	return path_join(shared->images.text, IMAGE_NAME);
}

static void judge_file(const char *path)
{
	int fd = assert_sys(open(path, O_RDONLY | O_CLOEXEC));
	void *image;

	if (file_size(path) != shared->size)
		report(FOUND_WRONG_STATE, "a backup has left an image of %" PRIu64 " bytes",
		       file_size(path));
	image = mmap(NULL, shared->size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);
	if (image == MAP_FAILED)
		fail_test("cannot map %s", path);
	journal_judge(image);
	munmap(image, shared->size);
	close(fd);
}

/* Whatever has the image's name must be whole, also after a kill. */
void check_image(void)
{
	DIR *dir;

	if (!shared->journal.is_kept)
		return;
	dir = opendir(shared->images.text);
	if (!dir)
		fail_test("cannot list %s", shared->images.text);
	for (const struct dirent *entry = readdir(dir); entry; entry = readdir(dir)) {
		struct path path = path_join(shared->images.text, entry->d_name);

		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		if (!strcmp(entry->d_name, IMAGE_NAME))
			judge_file(path.text);
		else if (!shared->crashed ||
			 strncmp(entry->d_name, PARTIAL_PREFIX, strlen(PARTIAL_PREFIX)))
			report(FOUND_WRONG_STATE, "a backup has left %s", path.text);
		assert_sys(unlink(path.text));
	}
	closedir(dir);
	journal_stop();
}

static void end_race(struct race *race)
{
	if (!race->has_ended)
		workers_stop();
	race->has_ended = true;
}

/* Some kills come as the copy ends, round the time that the file gets its name. */
static int on_progress(void *arg, uint64_t done_bytes, uint64_t total_bytes)
{
	struct race *race = arg;

	if (now_ns() - race->began_ns > MOST_RACE_NS)
		end_race(race);
	note("backup: %" PRIu64 " bytes of %" PRIu64, done_bytes, total_bytes);
	if (done_bytes >= shared->size)
		kill_point(MOMENT_AFTER_ACCIDENT);
	return 0;
}

/* Return: false if the copy could not catch up with the workers. */
static bool try_backup(struct pmraid *vol, struct race *race)
{
	const struct pmraid_backup_opts opts = { .sz = sizeof(opts),
						 .progress = on_progress,
						 .progress_arg = race };
	bool is_raced = !race->has_ended;
	int result;

	shared->journal.began = shared->serial;
	result = pmraid_backup(vol, image_path().text, &opts, NULL);
	if (result == -EBUSY && is_raced)
		note("backup: %s", pmraid_errormsg());
	else
		check_call(result, 0, "pmraid_backup()");
	if (file_exists(image_path().text) != !result)
		report(FOUND_WRONG_STATE, "a backup gave %d, and left %s image", result,
		       result ? "an" : "no");
	return !result;
}

void back_up(const struct outage *outage)
{
	struct pmraid *other = NULL;
	struct race race = { now_ns(), false };

	(void)outage;
	if (writer.map_is_writable) {
		must_give(pmraid_backup(writer.vol, image_path().text, NULL, NULL), -EBUSY);
		unmap();
	}
	/* As the tool does it. */
	if (!slots_out() && pick(2))
		must(try_open_another(&other, PMRAID_OPEN_CONTROL));
	workers_stop();
	kill_hold();
	journal_start();
	kill_release();
	workers_start();

	workers_hurry(true);
	kill_point(MOMENT_REBUILD);
	while (!try_backup(other ? other : writer.vol, &race))
		take_all_events();
	workers_hurry(false);

	end_race(&race);
	must(pmraid_close(other));
	kill_hold();
	check_image();
	kill_release();
	workers_start();
}

static int refuse_to_go_on(void *arg, uint64_t done_bytes, uint64_t total_bytes)
{
	(void)arg;
	(void)done_bytes;
	(void)total_bytes;
	return 1;
}

void call_off_a_backup(void)
{
	const struct pmraid_backup_opts opts = { .sz = sizeof(opts),
						 .bytes_per_second = MIB,
						 .progress = refuse_to_go_on };
	struct pmraid *other;

	must(try_open_another(&other, PMRAID_OPEN_CONTROL));
	must_give(pmraid_backup(other, image_path().text, &opts, NULL), -ECANCELED);
	must(pmraid_close(other));
	if (file_exists(image_path().text))
		report(FOUND_WRONG_STATE, "a backup that was called off has left an image");
}

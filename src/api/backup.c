/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid_backup(): taking parcels from this handle or from another process, and writing them out.
 */
#include <stdlib.h>
#include <time.h>

#include "backup/image.h"
#include "backup/source.h"
#include "base/path.h"
#include "base/sized.h"
#include "base/system.h"
#include "control/backup_client.h"

/* A step of our own stays in the cache. One of the writer's costs a round trip. */
#define OWN_STEP_BYTES (256 * KIB)
#define LINKED_STEP_BYTES MIB
#define STEPS_PER_SECOND 16 /* at a limited rate */

#define IDLE_NS (SECOND_NS / 500)
#define LONGEST_NAP_NS (SECOND_NS / 10)

struct backup {
	struct pmraid_backup_opts opts;
	struct pmraid_backup_report report;
	struct image image;
	uint64_t step_bytes, left_bytes;
	uint64_t resume_ns; /* when the rate allows more */

	/* Either these two, or the link. */
	struct source *source;
	struct parcel *parcel;
	struct backup_link link;
};

static int tell_progress(const struct backup *backup)
{
	uint64_t done = backup->report.copied_bytes;

	if (backup->opts.progress &&
	    backup->opts.progress(backup->opts.progress_arg, done, done + backup->left_bytes))
		return refuse(-ECANCELED, "the backup was called off, and has left no file");
	return 0;
}

static int wait_until(const struct backup *backup, uint64_t ns)
{
	int rc = tell_progress(backup);

	for (uint64_t now; !rc && (now = monotonic_ns()) < ns;) {
		nanosleep(&(struct timespec){ .tv_nsec = (long)min64(ns - now, LONGEST_NAP_NS) },
			  NULL);
		rc = tell_progress(backup);
	}
	return rc;
}

/* The rate makes up for a step that started late, but not for a long pause. */
static int count_copied(struct backup *backup, uint64_t bytes, uint64_t began_ns)
{
	uint64_t rate = backup->opts.bytes_per_second;

	backup->report.copied_bytes += bytes;
	backup->left_bytes -= bytes;
	if (rate)
		backup->resume_ns = max64(backup->resume_ns, began_ns - SECOND_NS / 100) +
				    bytes * SECOND_NS / rate;
	return wait_until(backup, backup->resume_ns);
}

static int refuse_parcel(void)
{
	return refuse(-EPROTO, "the application that holds the volume sent a part of the backup "
			       "that makes no sense; use the tools of its release");
}

static bool is_within(struct range range, uint64_t size)
{
	return range.start < range.end && range.end <= size;
}

/* Writes the extents, joining neighbours, a step's worth at a time. */
static int write_parcel(struct backup *backup, const struct parcel *parcel)
{
	uint64_t count = parcel->count;
	uint64_t done = 0, began_ns = monotonic_ns();
	uint64_t uncounted = 0;
	int rc = count <= PARCEL_EXTENTS ? 0 : refuse_parcel();

	backup->left_bytes = min64(parcel->left_bytes, backup->image.size);
	for (uint64_t i = 0; !rc && i < count; i++)
		backup->left_bytes += parcel->extents[i].end - parcel->extents[i].start;
	for (uint64_t i = 0; !rc && i < count;) {
		struct range run = parcel->extents[i++];

		while (i < count && parcel->extents[i].start == run.end &&
		       run.end - run.start < backup->step_bytes)
			run.end = parcel->extents[i++].end;
		if (!is_within(run, backup->image.size) ||
		    !fits(done, run.end - run.start, PARCEL_BYTES))
			return refuse_parcel();
		rc = image_write(&backup->image, parcel->data + done, run.end - run.start,
				 run.start);
		done += run.end - run.start;
		uncounted += run.end - run.start;
		if (!rc && (uncounted >= backup->step_bytes || i == count)) {
			rc = count_copied(backup, uncounted, began_ns);
			uncounted = 0;
			began_ns = monotonic_ns();
		}
	}
	return rc;
}

/* The writer fills its next parcel while this one is written. */
static int take_parcel(struct backup *backup, const struct parcel **parcel)
{
	int rc;

	if (backup->source) {
		*parcel = backup->parcel;
		return source_step(backup->source, backup->parcel, backup->step_bytes);
	}
	while ((rc = backup_link_take(&backup->link, parcel)) == -EAGAIN) {
		rc = tell_progress(backup);
		if (rc)
			return rc;
	}
	return rc || (*parcel)->is_last ? rc : backup_link_ask(&backup->link, backup->step_bytes);
}

static int copy_volume(struct backup *backup, const struct parcel **last)
{
	int rc = backup->source ? 0 : backup_link_ask(&backup->link, backup->step_bytes);

	while (!rc) {
		rc = take_parcel(backup, last);
		if (!rc)
			rc = write_parcel(backup, *last);
		if (rc || (*last)->is_last)
			break;
		if (!(*last)->count)
			rc = wait_until(backup, monotonic_ns() + IDLE_NS);
	}
	return rc;
}

static int finish(struct backup *backup, const struct parcel *last)
{
	uint64_t lost_count = last->lost_count;
	int rc;

	if (lost_count > MAX_RANGES || backup->report.copied_bytes < backup->image.size)
		return refuse_parcel();
	for (uint64_t i = 0; i < lost_count; i++) {
		if (!is_within(last->lost[i], backup->image.size))
			return refuse_parcel();
		backup->report.lost_bytes += last->lost[i].end - last->lost[i].start;
	}
	backup->report.size_bytes = backup->image.size;
	backup->report.time_ns = last->time_ns;
	backup->report.pause_ns = last->pause_ns;
	backup->report.slowed_ns = last->slowed_ns;
	rc = image_sync(&backup->image);
	if (!rc)
		rc = tell_progress(backup);
	if (!rc)
		rc = image_name(&backup->image);
	for (uint64_t i = 0; !rc && backup->opts.lost && i < lost_count; i++)
		backup->opts.lost(backup->opts.lost_arg, last->lost[i].start,
				  last->lost[i].end - last->lost[i].start);
	return rc;
}

static int open_source(struct backup *backup, struct pmraid *vol, uint64_t *size)
{
	uint64_t rate = backup->opts.bytes_per_second;

	backup->step_bytes = vol->client ? LINKED_STEP_BYTES : OWN_STEP_BYTES;
	if (rate)
		backup->step_bytes =
			min64(backup->step_bytes, max64(rate / STEPS_PER_SECOND, PARCEL_UNIT));
	if (vol->client)
		return backup_link_open(&backup->link, vol->client, backup->opts.flags, size);
	/* Only the pages that are used are ever backed by memory. */
	backup->parcel = aligned_alloc(PARCEL_UNIT, sizeof(*backup->parcel));
	return backup->parcel ? source_open(vol, backup->opts.flags, &backup->source, size)
			      : no_memory();
}

/* The file comes first, so that the writers never notice a backup that cannot be kept. */
static int run(struct backup *backup, struct pmraid *vol, const char *path)
{
	struct pmraid_info info = { .sz = sizeof(info) };
	const struct parcel *last;
	uint64_t size;
	int rc = pmraid_get_info(vol, &info);

	if (rc)
		return rc;
	rc = image_make(&backup->image, path, info.size_bytes);
	if (!rc)
		rc = open_source(backup, vol, &size);
	if (!rc && size != info.size_bytes)
		rc = refuse(-ESTALE, "the volume has grown during the backup; start it again");
	backup->left_bytes = info.size_bytes;
	backup->resume_ns = monotonic_ns();
	if (!rc)
		rc = copy_volume(backup, &last);
	if (!rc)
		rc = finish(backup, last);
	source_close(backup->source);
	free(backup->parcel);
	backup_link_close(&backup->link);
	image_close(&backup->image);
	return rc;
}

static bool is_at(const char *member, const struct member_identity *target)
{
	struct member_identity identity;

	return *member == '/' && !member_identify(member, &identity) &&
	       !memcmp(&identity, target, sizeof(identity));
}

/* A member that was deleted has left its name free, and an image there would pass for its ruin. */
static int check_not_member(struct pmraid *vol, const char *path)
{
	struct pmraid_member_info member = { .sz = sizeof(member) };
	struct member_identity target;
	bool is_member = false;
	char *absolute;
	int rc = absolute_path(path, &absolute);

	if (rc)
		return rc;
	rc = member_identify(absolute, &target);
	free(absolute);
	for (unsigned slot = 0; !rc && !pmraid_member_get_info(vol, slot, &member); slot++)
		is_member |= is_at(member.path, &target) || is_at(member.rebuilding_path, &target);
	for (unsigned spare = 0; !rc && !pmraid_spare_get_info(vol, spare, &member); spare++)
		is_member |= is_at(member.path, &target);
	if (!is_member)
		return 0; /* making the file explains a path that is bad */
	return refuse(-EEXIST, "%.768s is a member of this volume; name a new file for the image",
		      path);
}

int pmraid_backup(struct pmraid *vol, const char *path, const struct pmraid_backup_opts *opts,
		  struct pmraid_backup_report *report)
{
	ENTER_LIBRARY();
	struct backup backup = { .link.fd = -1 };
	int rc = volume_check_handle(vol);

	if (!rc && !(vol->client && vol->flags & PMRAID_OPEN_CONTROL))
		rc = volume_check_access(vol, ALLOW_READS);
	if (!rc)
		rc = sized_read(&backup.opts, sizeof(backup.opts), opts, "pmraid_backup_opts");
	/* A report that cannot be filled is refused before there is a file. */
	if (!rc && report)
		rc = sized_write(report, &backup.report, sizeof(backup.report),
				 "pmraid_backup_report");
	if (!rc && (!path || !*path))
		rc = refuse(-EINVAL, "no file was named; give the path of a new one");
	if (!rc)
		rc = check_not_member(vol, path);
	if (!rc)
		rc = run(&backup, vol, path);
	if (!rc && report)
		rc = sized_write(report, &backup.report, sizeof(backup.report),
				 "pmraid_backup_report");
	return rc;
}

/* SPDX-License-Identifier: BSD-3-Clause */
#include "transfer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "checksums.h"
#include "history.h"
#include "incident.h"
#include "loss.h"
#include "message.h"
#include "progress.h"
#include "report.h"
#include "size.h"
#include "stray.h"
#include "timeout.h"

/* How much is moved at once, unless a row is larger: little enough to stay in the cache. */
#define RUN_BYTES MIB
#define MAX_RUN_BYTES (64 * MIB)
#define PAGE_BYTES (4 * KIB)

static int open_recovered(struct pmraid **vol, const char *const members[], size_t count,
			  uint64_t flags)
{
	struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = flags };
	struct pmraid_open_opts writing = { .sz = sizeof(writing),
					    .flags = flags & ~(uint64_t)(PMRAID_OPEN_READONLY |
									 PMRAID_OPEN_SALVAGE) };
	struct pmraid *writer;
	int err = open_with_timeout(vol, members, count, &opts);

	if (err != -EUCLEAN)
		return err;
	complain("the volume was not closed cleanly; recovering it first");
	err = open_with_timeout(&writer, members, count, &writing);
	if (!err)
		err = pmraid_close(writer);
	return err ? err : open_with_timeout(vol, members, count, &opts);
}

static bool stream_is_apart(const struct description *volume, int fd)
{
	struct stat stream;
	struct stat member;

	if (fstat(fd, &stream))
		return true; /* its first use reports that */
	for (unsigned i = 0; i < volume->info.member_count; i++) {
		const char *path = volume->members[i].path;

		if (!stat(path, &member) && member.st_dev == stream.st_dev &&
		    member.st_ino == stream.st_ino) {
			complain("standard %s is %s, a member of this volume; use another file",
				 fd == STDIN_FILENO ? "input" : "output", path);
			return false;
		}
	}
	return true;
}

/* With every slot filled, a file that is no member was probably meant as the data to move. */
static bool names_no_data(const struct description *volume, const char *const operands[],
			  size_t count)
{
	struct pmraid_examination found = { .sz = sizeof(found) };

	for (size_t i = 0; !description_inactive_slots(volume) && i < count; i++) {
		if (!is_uri(operands[i]) && pmraid_examine(operands[i], &found) == -ENODATA) {
			complain("%s is not a member of the volume; to store it, put < before it",
				 operands[i]);
			return false;
		}
	}
	return true;
}

static void warn_if_degraded(const struct description *volume)
{
	uint64_t absent = description_inactive_slots(volume);

	if (absent)
		complain("warning: the volume is degraded, without %s", slots_text(absent).text);
}

bool transfer_begin(struct transfer *transfer, const char *const members[], size_t count,
		    uint64_t flags, int fd, uint64_t offset)
{
	struct pmraid *vol;

	/* Only the pages that are used are ever backed by memory. */
	*transfer =
		(struct transfer){ .operands = members,
				   .operand_count = count,
				   .offset = offset,
				   .buffer = must_have(aligned_alloc(PAGE_BYTES, MAX_RUN_BYTES)) };
	if (open_recovered(&vol, members, count, flags)) {
		complain_library();
		return false;
	}
	transfer->vol = vol;
	transfer->volume = describe(vol);
	if (!transfer->volume || !stream_is_apart(transfer->volume, fd) ||
	    (fd == STDIN_FILENO && !names_no_data(transfer->volume, members, count)))
		return false;
	stray_warn(transfer->volume, members, count, NULL);
	if (offset > pmraid_size(vol)) {
		complain("--offset %" PRIu64 " is past the end of the volume, which holds %s",
			 offset, size_exact(pmraid_size(vol)).text);
		return false;
	}
	warn_if_degraded(transfer->volume);
	if (fd == STDOUT_FILENO)
		history_warn_of_mismatch(transfer->volume, "the output may have wrong bytes there");
	return true;
}

size_t transfer_next_len(const struct transfer *transfer, uint64_t limit)
{
	const struct pmraid_zone_info *zone;
	uint64_t run = RUN_BYTES;
	uint64_t within;

	if (!transfer_room(transfer))
		return 0;
	zone = description_zone_at(transfer->volume, transfer->offset);
	if (zone->row_bytes && zone->row_bytes <= MAX_RUN_BYTES)
		run = roundup(run, zone->row_bytes);
	within = transfer->offset - zone->offset;
	run = MIN(run - within % run, zone->size_bytes - within);
	return (size_t)MIN(run, limit);
}

uint64_t transfer_room(const struct transfer *transfer)
{
	return pmraid_size(transfer->vol) - transfer->offset;
}

/*
 * A member file that is cut within its last page gives zeros there without a fault. A handle that
 * only reads has no thread that would notice.
 */
static bool members_kept_their_length(const struct description *volume)
{
	bool kept = true;

	for (unsigned i = 0; i < volume->info.member_count; i++) {
		const struct pmraid_member_info *member = &volume->members[i];
		uint64_t end = member->data_offset + member->data_bytes;
		struct stat status;

		if (member->state != PMRAID_MEMBER_ACTIVE || member->size_bytes < end ||
		    stat(member->path, &status) || !S_ISREG(status.st_mode) ||
		    (uint64_t)status.st_size >= end)
			continue;
		complain("%s was cut short meanwhile, so some bytes may have been read as zeros; "
			 "run this again with --degraded",
			 member->path);
		kept = false;
	}
	return kept;
}

/* Tells what became of the volume meanwhile. Returns false if wrong bytes may have been moved. */
static bool review(const struct transfer *transfer)
{
	struct description *now = describe(transfer->vol); /* which looks for deleted members */
	bool sure = incidents_report(transfer->vol, description_inactive_slots(transfer->volume));

	if (!now)
		return false;
	sure = members_kept_their_length(now) && sure;
	checksums_warn_of_errors(transfer->volume, now, transfer->operands,
				 transfer->operand_count);
	if (now->info.lost_bytes)
		complain("warning: %s", loss_sentence(now->info.lost_bytes).text);
	free(now);
	return sure;
}

bool transfer_end(struct transfer *transfer)
{
	bool sure = !transfer->volume || review(transfer);
	int err = pmraid_close(transfer->vol);

	progress_clear();
	if (err)
		complain_library();
	free(transfer->volume);
	free(transfer->buffer);
	return sure && !err;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid read: the volume to standard output. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "command.h"
#include "message.h"
#include "progress.h"
#include "size.h"
#include "skipped.h"
#include "stray.h"
#include "text.h"
#include "timeout.h"
#include "transfer.h"

#define TO_THE_END UINT64_MAX
#define SALVAGE_BYTES (4 * KIB)

static struct {
	uint64_t offset, length;
	bool degraded, skip_lost;
} settings = { .length = TO_THE_END };

static const struct cli_option options[] = {
	SIZE_OPTION("offset", parse_size, &settings.offset,
		    "where in the volume to start (default 0)"),
	SIZE_OPTION("length", parse_size, &settings.length,
		    "how much to read (default: to the end)"),
	DEGRADED_OPTION(&settings.degraded),
	TIMEOUT_OPTION,
	SWITCH_OPTION("skip-lost", &settings.skip_lost,
		      "give zeros for lost bytes, list them, and exit 1"),
	{ 0 },
};

/* A long fragment has a checksum for each 4 KiB from its own start. */
static size_t up_to_next_checksum(const struct description *volume, uint64_t offset, size_t piece)
{
	const struct pmraid_zone_info *zone = description_zone_at(volume, offset);
	uint64_t in_fragment;

	if (!volume->info.checksum_bytes || !volume->info.page_bytes)
		return piece;
	in_fragment = (offset - zone->offset) % volume->info.page_bytes % zone->fragment_bytes;
	return (size_t)MIN(piece, SALVAGE_BYTES - in_fragment % SALVAGE_BYTES);
}

/*
 * How much of an unreadable piece comes before the next edge of a lost range, or the next member:
 * with page strips, one piece lies on several.
 */
static size_t up_to_edge(struct pmraid *vol, uint64_t offset, size_t piece)
{
	struct pmraid_extent lost = { .sz = sizeof(lost) };
	struct pmraid_extent run = { .sz = sizeof(run) };

	if (!pmraid_locate(vol, offset, &run))
		piece = (size_t)MIN(piece, run.len);
	if (pmraid_next_lost(vol, offset, &lost))
		return piece;
	return (size_t)MIN(piece,
			   (lost.offset > offset ? lost.offset : lost.offset + lost.len) - offset);
}

/* Reads a run that failed once more, in small pieces, to keep all that survives. */
static int salvage(struct transfer *transfer, size_t len, struct skipped *skipped)
{
	for (size_t at = 0, piece; at < len; at += piece) {
		uint64_t offset = transfer->offset + at;
		int err;

		piece = (size_t)MIN(len - at, SALVAGE_BYTES - offset % SALVAGE_BYTES);
		err = pmraid_read(transfer->vol, transfer->buffer + at, piece, offset);
		if (err == -EIO) {
			size_t part = up_to_edge(transfer->vol, offset, piece);

			part = up_to_next_checksum(transfer->volume, offset, part);
			if (part < piece)
				err = pmraid_read(transfer->vol, transfer->buffer + at, part,
						  offset);
			piece = part;
		}
		if (err == -EIO) {
			memset(transfer->buffer + at, 0, piece);
			skipped_add(skipped, offset, piece);
		} else if (err) {
			return err;
		}
	}
	return 0;
}

static bool fetch(struct transfer *transfer, size_t len, struct skipped *skipped)
{
	int err = pmraid_read(transfer->vol, transfer->buffer, len, transfer->offset);

	if (err == -EIO && settings.skip_lost)
		err = salvage(transfer, len, skipped);
	if (err)
		complain_library();
	if (err == -EIO)
		complain("stopped at offset %" PRIu64 "; --skip-lost reads all that survives",
			 transfer->offset);
	return !err;
}

static bool emit(const char *data, size_t len, bool terminal)
{
	struct pollfd output = { .fd = STDOUT_FILENO, .events = POLLOUT };

	if (terminal && !text_is_plain(data, len)) {
		complain("the data is binary and standard output is a terminal; add '> FILE' or '| "
			 "od -c'");
		return false;
	}
	while (len) {
		ssize_t put = write(STDOUT_FILENO, data, len);

		if (put >= 0) {
			data += put;
			len -= (size_t)put;
		} else if (errno == EAGAIN) {
			poll(&output, 1, -1);
		} else if (errno != EINTR) {
			complain_output(errno);
			return false;
		}
	}
	return true;
}

static bool copy_out(struct transfer *transfer)
{
	uint64_t length = settings.length == TO_THE_END ? transfer_room(transfer) : settings.length;
	bool terminal = isatty(STDOUT_FILENO);
	struct skipped skipped = { .volume = transfer->volume };
	bool ok = true;

	if (length > transfer_room(transfer)) {
		complain("--length %" PRIu64
			 " goes past the end of the volume, which has %s from offset %" PRIu64,
			 length, size_exact(transfer_room(transfer)).text, settings.offset);
		return false;
	}
	if (!terminal)
		progress_start("Reading");
	for (uint64_t done = 0; ok && done < length;) {
		size_t len = transfer_next_len(transfer, length - done);

		ok = fetch(transfer, len, &skipped) && emit(transfer->buffer, len, terminal);
		transfer->offset += len;
		done += len;
		progress_update(done, length);
	}
	skipped_finish(&skipped);
	return ok && !skipped.ranges;
}

static int run(const char *const members[], size_t count)
{
	uint64_t flags = PMRAID_OPEN_READONLY | (settings.degraded ? PMRAID_OPEN_DEGRADED : 0) |
			 (settings.skip_lost ? PMRAID_OPEN_SALVAGE : 0);
	struct transfer transfer;
	bool ok =
		transfer_begin(&transfer, members, count, flags, STDOUT_FILENO, settings.offset) &&
		copy_out(&transfer);

	ok = transfer_end(&transfer) && ok;
	/* Some file systems report a full disk only now. */
	if (ok && close(STDOUT_FILENO)) {
		complain_output(errno);
		ok = false;
	}
	return ok ? STATUS_OK : STATUS_FAILED;
}

const struct command read_command = {
	.name = "read",
	.summary = "copy a volume to standard output",
	.operands = "VOLUME",
	.description =
		"Copy the volume to standard output. A clean volume is not changed; one whose\n"
		"writer crashed is recovered first.\n",
	.examples = "  pmraid read --length 10M /dev/shm/demo > backup.tar\n"
		    "  pmraid read --degraded /dev/dax0.0 /dev/dax2.0 | sha256sum\n",
	.options = options,
	.check = stray_check,
	.run = run,
};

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

struct losses {
	uint64_t start, end; /* of the run that is not yet reported */
	bool any;
};

static void report_loss(const struct losses *losses)
{
	if (losses->any)
		complain("lost %s at offset %" PRIu64 "; zeros stand in for them",
			 size_exact(losses->end - losses->start).text, losses->start);
}

static void note_loss(struct losses *losses, uint64_t offset, size_t len)
{
	if (!losses->any || offset != losses->end) {
		report_loss(losses);
		losses->start = offset;
	}
	losses->end = offset + len;
	losses->any = true;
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
static int salvage(struct transfer *transfer, size_t len, struct losses *losses)
{
	for (size_t at = 0, piece; at < len; at += piece) {
		uint64_t offset = transfer->offset + at;
		int err;

		piece = (size_t)MIN(len - at, SALVAGE_BYTES - offset % SALVAGE_BYTES);
		err = pmraid_read(transfer->vol, transfer->buffer + at, piece, offset);
		if (err == -EIO) {
			size_t part = up_to_edge(transfer->vol, offset, piece);

			if (part < piece)
				err = pmraid_read(transfer->vol, transfer->buffer + at, part,
						  offset);
			piece = part;
		}
		if (err == -EIO) {
			memset(transfer->buffer + at, 0, piece);
			note_loss(losses, offset, piece);
		} else if (err) {
			return err;
		}
	}
	return 0;
}

static bool fetch(struct transfer *transfer, size_t len, struct losses *losses)
{
	int err = pmraid_read(transfer->vol, transfer->buffer, len, transfer->offset);

	if (err == -EIO && settings.skip_lost)
		err = salvage(transfer, len, losses);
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
	struct losses losses = { 0 };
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

		ok = fetch(transfer, len, &losses) && emit(transfer->buffer, len, terminal);
		transfer->offset += len;
		done += len;
		progress_update(done, length);
	}
	report_loss(&losses);
	return ok && !losses.any;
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

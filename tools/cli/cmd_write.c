/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid write: standard input to the volume. */
#include <errno.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "interrupt.h"
#include "message.h"
#include "progress.h"
#include "size.h"
#include "stray.h"
#include "timeout.h"
#include "transfer.h"

static struct {
	uint64_t offset;
	bool degraded, fresh;
} settings;

static const struct cli_option options[] = {
	SIZE_OPTION("offset", parse_size, &settings.offset,
		    "where in the volume to start (default 0)"),
	DEGRADED_OPTION(&settings.degraded),
	TIMEOUT_OPTION,
	SWITCH_OPTION("fresh", &settings.fresh,
		      "faster on parity, but a crash leaves the range unspecified"),
	{ 0 },
};

struct input {
	bool ended;
	int error;
};

/* What is left of standard input; 0 if that cannot be known. */
static uint64_t input_bytes(void)
{
	off_t position = lseek(STDIN_FILENO, 0, SEEK_CUR);
	uint64_t size = 0;
	struct stat status;

	if (position < 0 || fstat(STDIN_FILENO, &status))
		return 0;
	if (S_ISREG(status.st_mode))
		size = (uint64_t)status.st_size;
	else if (S_ISBLK(status.st_mode) && ioctl(STDIN_FILENO, BLKGETSIZE64, &size))
		return 0;
	return size > (uint64_t)position ? size - (uint64_t)position : 0;
}

/* Reads @len bytes, or fewer at the end of the input, an error or a signal. */
static size_t fill(struct input *input, char *buffer, size_t len)
{
	size_t filled = 0;

	while (filled < len && !input->ended && interrupt_wait_readable(STDIN_FILENO)) {
		ssize_t got = read(STDIN_FILENO, buffer + filled, len - filled);

		if (got > 0) {
			filled += (size_t)got;
		} else if (!got || (errno != EINTR && errno != EAGAIN)) {
			input->ended = true;
			input->error = got ? errno : 0;
		}
	}
	return filled;
}

static bool stop(const struct transfer *transfer, const char *why, const char *detail)
{
	complain("%s%s; stored %s from offset %" PRIu64, why, detail,
		 size_exact(transfer->offset - settings.offset).text, settings.offset);
	return false;
}

/* How much of @len bytes to store when the input breaks off: with page strips, no half page. */
static size_t whole_pages(const struct transfer *transfer, size_t len)
{
	uint64_t page = transfer->volume->info.page_bytes;

	return page ? len - (size_t)MIN(len, (transfer->offset + len) % page) : len;
}

static bool store(struct transfer *transfer, uint64_t expected)
{
	unsigned flags = settings.fresh ? PMRAID_WRITE_FRESH : 0;
	struct input input = { 0 };

	progress_start("Writing");
	while (transfer_room(transfer) && !input.ended && !interrupted()) {
		size_t len =
			fill(&input, transfer->buffer, transfer_next_len(transfer, UINT64_MAX));

		if (input.error || interrupted())
			len = whole_pages(transfer, len);
		if (len &&
		    pmraid_write(transfer->vol, transfer->buffer, len, transfer->offset, flags)) {
			complain_library();
			return stop(transfer, "stopped", "");
		}
		transfer->offset += len;
		progress_update(transfer->offset - settings.offset, expected);
	}
	/* Only one more byte tells input that fills the volume from input that overflows it. */
	if (fill(&input, transfer->buffer, 1))
		return stop(transfer, "the input goes past the end of the volume", "");
	if (input.error)
		return stop(transfer, "cannot read standard input: ", strerror(input.error));
	/* A signal from the terminal also ends the writer of a pipe, so the end proves nothing. */
	if (interrupted())
		return stop(transfer, "interrupted", "");
	return true;
}

static bool store_if_it_fits(struct transfer *transfer)
{
	uint64_t expected = input_bytes();

	if (expected <= transfer_room(transfer))
		return store(transfer, expected);
	complain("the input is %s and would go past the end of the volume, which has %s from "
		 "offset %" PRIu64 "; nothing was written",
		 size_exact(expected).text, size_exact(transfer_room(transfer)).text,
		 settings.offset);
	return false;
}

static int run(const char *const members[], size_t count)
{
	uint64_t flags = settings.degraded ? PMRAID_OPEN_DEGRADED : 0;
	struct transfer transfer;
	bool ok;

	if (isatty(STDIN_FILENO)) {
		complain("standard input is a terminal; give the data with '< FILE' or a pipe");
		return STATUS_USAGE;
	}
	interrupt_defer();
	ok = transfer_begin(&transfer, members, count, flags, STDIN_FILENO, settings.offset) &&
	     store_if_it_fits(&transfer);
	ok = transfer_end(&transfer) && ok;
	interrupt_deliver();
	return ok ? STATUS_OK : STATUS_FAILED;
}

const struct command write_command = {
	.name = "write",
	.summary = "copy standard input to a volume",
	.operands = "VOLUME",
	.description =
		"Copy standard input to the volume, durably. A file that does not fit is refused;\n"
		"a pipe is stored up to the end of the volume, and the exit status is then 1.\n",
	.examples = "  pmraid write /dev/shm/demo < backup.tar\n"
		    "  tar c photos | pmraid write --offset 1G name=scratch\n",
	.options = options,
	.check = stray_check,
	.run = run,
};

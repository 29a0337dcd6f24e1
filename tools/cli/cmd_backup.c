/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid backup: an image of one instant, whether or not an application holds the volume. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "checksums.h"
#include "command.h"
#include "history.h"
#include "incident.h"
#include "interrupt.h"
#include "message.h"
#include "names.h"
#include "paste.h"
#include "progress.h"
#include "report.h"
#include "stray.h"
#include "timeout.h"

#define SECOND_NS 1000000000

static struct {
	const char *to;
	uint64_t rate;
	bool skip_lost, degraded, json;
} settings;

static const struct cli_option options[] = {
	VALUE_OPTION("to", "FILE", parse_string, &settings.to, "the image; it must not exist"),
	{ "rate", "SIZE", "write at most so much a second; 0 for no limit", parse_rate,
	  &settings.rate, rate_is_split, false },
	SWITCH_OPTION("skip-lost", &settings.skip_lost,
		      "give zeros for lost bytes, list them, and exit 1"),
	DEGRADED_OPTION(&settings.degraded),
	TIMEOUT_OPTION,
	JSON_OPTION(&settings.json),
	{ 0 },
};

struct outcome {
	struct pmraid_backup_report report;
	struct description *volume; /* as it was at the start */
	unsigned skipped_count;
	struct {
		uint64_t offset, len;
	} skipped[MAX_LOST_RANGES];
};

static int open_as(struct pmraid **vol, const char *const operands[], size_t count, uint64_t flags)
{
	const struct pmraid_open_opts opts = {
		.sz = sizeof(opts), .flags = flags | (settings.degraded ? PMRAID_OPEN_DEGRADED : 0)
	};

	return open_with_timeout(vol, operands, count, &opts);
}

/* A lock does not tell: a writer that has only remote members left holds none. */
static bool is_held(const char *const operands[], size_t count)
{
	struct pmraid_info info = { .sz = sizeof(info) };
	struct pmraid *vol;

	if (open_as(&vol, operands, count, PMRAID_OPEN_INSPECT))
		return false;
	(void)pmraid_get_info(vol, &info);
	pmraid_close(vol);
	return info.live;
}

/* A volume that nobody holds is not changed, unless it needs recovery. */
static int open_volume(struct pmraid **vol, const char *const operands[], size_t count)
{
	int err = is_held(operands, count) ? -EBUSY
					   : open_as(vol, operands, count, PMRAID_OPEN_READONLY);

	if (err == -EUCLEAN)
		complain("the volume was not closed cleanly; recovering it first");
	return err == -EBUSY || err == -EUCLEAN ? open_as(vol, operands, count, PMRAID_OPEN_CONTROL)
						: err;
}

static int show_progress(void *arg, uint64_t done_bytes, uint64_t total_bytes)
{
	(void)arg;
	progress_update(done_bytes, total_bytes);
	return interrupted();
}

static void keep_skipped(void *arg, uint64_t offset, uint64_t len)
{
	struct outcome *outcome = arg;

	if (outcome->skipped_count == ARRAY_SIZE(outcome->skipped))
		return;
	outcome->skipped[outcome->skipped_count].offset = offset;
	outcome->skipped[outcome->skipped_count++].len = len;
}

/* Tells what became of the members meanwhile. The library has read again what that put in doubt. */
static void review(struct pmraid *vol, const struct description *before,
		   const char *const operands[], size_t count)
{
	struct description *now = describe_quietly(vol);

	if (!before->info.live)
		(void)incidents_report(vol, description_inactive_slots(before));
	if (!now)
		return;
	if (description_inactive_slots(now))
		complain("warning: the volume is degraded, without %s",
			 slots_text(description_inactive_slots(now)).text);
	checksums_warn_of_errors(before, now, operands, count);
	free(now);
}

static bool back_up(struct pmraid *vol, struct outcome *outcome, const char *const operands[],
		    size_t count)
{
	const struct pmraid_backup_opts opts = {
		.sz = sizeof(opts),
		.flags = settings.skip_lost ? PMRAID_BACKUP_SKIP_LOST : 0,
		.bytes_per_second = settings.rate,
		.progress = show_progress,
		.progress_arg = outcome,
		.lost = keep_skipped,
		.lost_arg = outcome,
	};
	int err;

	outcome->volume = describe(vol);
	if (!outcome->volume)
		return false;
	stray_warn(outcome->volume, operands, count, NULL);
	if (outcome->volume->info.live)
		timeout_warn_if_held(operands, count);
	history_warn_of_mismatch(outcome->volume, "the image may have wrong bytes there");
	progress_start("Backing up");
	err = pmraid_backup(vol, settings.to, &opts, &outcome->report);
	progress_clear();
	if (err == -ECANCELED)
		complain("interrupted; %s was not made", settings.to);
	else if (err)
		complain_library();
	else
		review(vol, outcome->volume, operands, count);
	return !err;
}

static void print_json(const struct outcome *outcome, const char *instant)
{
	const struct pmraid_backup_report *report = &outcome->report;
	struct json_object *object = report_object();
	struct json_object *ranges = report_array();

	for (unsigned i = 0; i < outcome->skipped_count; i++) {
		struct json_object *range = report_object();

		report_add_number(range, "offset", outcome->skipped[i].offset);
		report_add_number(range, "len", outcome->skipped[i].len);
		report_append(ranges, range);
	}
	report_add_string(object, "path", settings.to);
	report_add_string(object, "uuid", outcome->volume->info.uuid);
	report_add_string(object, "time", instant);
	report_add_number(object, "size_bytes", report->size_bytes);
	report_add_number(object, "copied_bytes", report->copied_bytes);
	report_add_number(object, "pause_ns", report->pause_ns);
	report_add_number(object, "slowed_ns", report->slowed_ns);
	report_add_number(object, "lost_bytes", report->lost_bytes);
	report_add(object, "lost", ranges);
	report_add_number(object, "unrepaired_bytes", outcome->volume->info.unrepaired_bytes);
	report_add_bool(object, "live", outcome->volume->info.live);
	report_print_json(object);
}

static void print_text(const struct outcome *outcome, const char *instant)
{
	const struct pmraid_backup_report *report = &outcome->report;

	report_field("Image", "%s", settings.to);
	report_field("Size", "%s", size_exact(report->size_bytes).text);
	report_field("Instant", "%s", or_unknown(instant));
	if (report->copied_bytes > report->size_bytes)
		report_field("Recopied", "%s, as it changed meanwhile",
			     size_short(report->copied_bytes - report->size_bytes).text);
	if (outcome->volume->info.live)
		report_field("Paused", "the application's I/O, for at most %.2f ms",
			     (double)report->pause_ns / 1e6);
	if (report->slowed_ns)
		report_field("Slowed", "its writes, for %.1f s", (double)report->slowed_ns / 1e9);
	for (unsigned i = 0; i < outcome->skipped_count; i++)
		report_field("Lost", "%s at offset %" PRIu64,
			     size_exact(outcome->skipped[i].len).text, outcome->skipped[i].offset);
}

static bool print_outcome(const struct outcome *outcome)
{
	char text[32];
	const char *instant = format_time(text, sizeof(text), outcome->report.time_ns / SECOND_NS);
	bool ok;

	(settings.json ? print_json : print_text)(outcome, instant);
	ok = report_flush();
	if (outcome->report.lost_bytes)
		complain("%s of the volume is lost, and %s has zeros there",
			 size_exact(outcome->report.lost_bytes).text, settings.to);
	return ok && !outcome->report.lost_bytes;
}

static bool check(const char *const operands[], size_t count)
{
	if (!settings.to || !*settings.to)
		complain("--to is missing; name a new file for the image");
	else if (!strcmp(settings.to, "-"))
		complain("a backup is not written in order, so it cannot go to standard output; "
			 "name a file, or use 'pmraid read' while nothing holds the volume");
	else if (is_uri(settings.to))
		complain("--to: %s is a URI; name a file", settings.to);
	else if (is_search(settings.to))
		complain("--to: '%s' names a volume, and the image is a file; for a file of that "
			 "name, write ./%s",
			 settings.to, settings.to);
	else if (paste_damage(settings.to))
		complain("--to: '%s' would become the image, but it %s", settings.to,
			 paste_damage(settings.to));
	else
		return stray_check(operands, count);
	return false;
}

static int run(const char *const operands[], size_t count)
{
	static struct outcome outcome = { .report.sz = sizeof(outcome.report) };
	struct pmraid *vol;
	bool ok, closed;

	if (open_volume(&vol, operands, count)) {
		complain_library();
		return STATUS_FAILED;
	}
	interrupt_defer();
	ok = back_up(vol, &outcome, operands, count);
	closed = !pmraid_close(vol);
	if (!closed)
		complain_library();
	ok = ok && print_outcome(&outcome) && closed;
	free(outcome.volume);
	interrupt_deliver();
	return ok ? STATUS_OK : STATUS_FAILED;
}

const struct command backup_command = {
	.name = "backup",
	.summary = "write an image of one instant to a new file",
	.operands = "VOLUME",
	.description =
		"Write a plain image of the volume as it is at one instant, even while an\n"
		"application writes to it. The file appears only when it is whole and durable.\n"
		"'pmraid write VOLUME < FILE' restores it.\n",
	.examples = "  pmraid backup --to /var/tmp/demo.img /dev/shm/demo\n"
		    "  pmraid backup --to db.img --rate 200M name=db\n",
	.options = options,
	.check = check,
	.run = run,
};

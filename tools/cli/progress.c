/* SPDX-License-Identifier: BSD-3-Clause */
#include "progress.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "size.h"

#define QUIET_SECONDS 0.25
#define REDRAW_SECONDS 0.1
#define BAR_CELLS 20
#define FULL_BAR "####################"
#define LINE_BYTES 256

static struct {
	const char *label; /* NULL unless standard error is a terminal */
	double started, next_draw;
	int drawn_columns;
} bar;

double now_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void progress_start(const char *label)
{
	bar.label = isatty(STDERR_FILENO) ? label : NULL;
	bar.started = now_seconds();
	bar.next_draw = bar.started + QUIET_SECONDS;
}

/* A line that wraps cannot be redrawn in place. */
static int usable_columns(void)
{
	struct winsize window;

	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) || !window.ws_col)
		return 79;
	return window.ws_col - 1;
}

static int format_line(char *line, uint64_t done, uint64_t total, double seconds)
{
	struct size_text speed = size_short((uint64_t)((double)done / seconds));
	double share;

	if (!total)
		return snprintf(line, LINE_BYTES, "%s %s, %s/s", bar.label, size_short(done).text,
				speed.text);
	share = (double)MIN(done, total) / (double)total;
	return snprintf(line, LINE_BYTES, "%s [%-*.*s] %3d%%  %s of %s, %s/s", bar.label, BAR_CELLS,
			(int)(share * BAR_CELLS), FULL_BAR, (int)(share * 100),
			size_short(done).text, size_short(total).text, speed.text);
}

static bool is_due(void)
{
	double now = now_seconds();

	if (!bar.label || now < bar.next_draw)
		return false;
	bar.next_draw = now + REDRAW_SECONDS;
	return true;
}

static void draw(const char *line)
{
	int columns = usable_columns();

	bar.drawn_columns = MIN(MAX((int)strlen(line), bar.drawn_columns), columns);
	fprintf(stderr, "\r%-*.*s", bar.drawn_columns, bar.drawn_columns, line);
}

void progress_update(uint64_t done_bytes, uint64_t total_bytes)
{
	char line[LINE_BYTES];

	if (!is_due())
		return;
	format_line(line, done_bytes, total_bytes, now_seconds() - bar.started);
	draw(line);
}

static double share_done(const struct pmraid_progress *job)
{
	if (!job->total_bytes)
		return 0;
	return (double)MIN(job->done_bytes, job->total_bytes) / (double)job->total_bytes;
}

struct pace_text progress_pace(const struct pmraid_progress *job)
{
	struct pace_text out;
	char speed[32] = "";
	char left[48] = "";

	if (job->bytes_per_second)
		snprintf(speed, sizeof(speed), ", %.20s/s", size_short(job->bytes_per_second).text);
	if (job->seconds_left)
		snprintf(left, sizeof(left), ", %" PRIu64 ":%02" PRIu64 " left",
			 job->seconds_left / 60, job->seconds_left % 60);
	snprintf(out.text, sizeof(out.text), "%d%% of %.20s%s%s", (int)(share_done(job) * 100),
		 size_short(job->total_bytes).text, speed, left);
	return out;
}

void progress_show_job(const struct pmraid_progress *job)
{
	char line[LINE_BYTES];

	if (job->activity == PMRAID_ACTIVITY_IDLE || !is_due())
		return;
	snprintf(line, sizeof(line), "%s [%-*.*s] %s",
		 job->activity == PMRAID_ACTIVITY_SCRUB	   ? "Scrubbing"
		 : job->activity == PMRAID_ACTIVITY_RESYNC ? "Resyncing"
		 : job->activity == PMRAID_ACTIVITY_GROW   ? "Growing"
							   : "Rebuilding",
		 BAR_CELLS, (int)(share_done(job) * BAR_CELLS), FULL_BAR, progress_pace(job).text);
	draw(line);
}

void progress_clear(void)
{
	if (bar.drawn_columns)
		fprintf(stderr, "\r%*s\r", bar.drawn_columns, "");
	bar.drawn_columns = 0;
}

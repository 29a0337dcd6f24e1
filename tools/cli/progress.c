/* SPDX-License-Identifier: BSD-3-Clause */
#include "progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "size.h"

#define QUIET_SECONDS 0.25
#define REDRAW_SECONDS 0.1
#define BAR_CELLS 20
#define LINE_BYTES 256

static struct {
	const char *label; /* NULL unless standard error is a terminal */
	double started, next_draw;
	int drawn_columns;
} bar;

static double now_seconds(void)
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
			(int)(share * BAR_CELLS), "####################", (int)(share * 100),
			size_short(done).text, size_short(total).text, speed.text);
}

void progress_update(uint64_t done_bytes, uint64_t total_bytes)
{
	char line[LINE_BYTES];
	double now = now_seconds();
	int columns;
	int len;

	if (!bar.label || now < bar.next_draw)
		return;
	bar.next_draw = now + REDRAW_SECONDS;
	len = format_line(line, done_bytes, total_bytes, now - bar.started);
	columns = usable_columns();
	bar.drawn_columns = MIN(MAX(len, bar.drawn_columns), columns);
	fprintf(stderr, "\r%-*.*s", bar.drawn_columns, bar.drawn_columns, line);
}

void progress_clear(void)
{
	if (bar.drawn_columns)
		fprintf(stderr, "\r%*s\r", bar.drawn_columns, "");
	bar.drawn_columns = 0;
}

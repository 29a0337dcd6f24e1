/* SPDX-License-Identifier: BSD-3-Clause */
#include "notice.h"

#include <stdio.h>
#include <string.h>

#include "report.h"
#include "text.h"

#define NS_PER_SECOND 1000000000

static void print_json(const struct notice *notice, const char *time)
{
	const struct pmraid_event *event = notice->event;
	struct json_object *object = report_object();

	report_add_string(object, "time", time);
	report_add_string(object, "event", notice->name);
	report_add_string(object, "uuid", notice->uuid);
	report_add_known(object, "slot", event->slot, event->slot != PMRAID_NO_SLOT);
	report_add_string(object, "path", event->path[0] ? event->path : NULL);
	report_add_number(object, "offset", event->offset);
	report_add_number(object, "len", event->len);
	report_add_string(object, "message", event->message);
	report_print_json_line(object);
}

static void print_text(const struct notice *notice, const char *time)
{
	const struct pmraid_event *event = notice->event;

	printf("%s %s", or_unknown(time), notice->name);
	if (event->slot != PMRAID_NO_SLOT)
		printf(" slot %u", event->slot);
	if (event->path[0] && !strstr(event->message, event->path)) {
		putchar(' ');
		text_print(stdout, event->path, strlen(event->path));
	}
	fputs(": ", stdout);
	text_print(stdout, event->message, strlen(event->message));
	putchar('\n');
}

bool notice_print(const struct notice *notice, bool json)
{
	char text[64];
	const char *time = format_time(text, sizeof(text), notice->event->time_ns / NS_PER_SECOND);

	if (json)
		print_json(notice, time);
	else
		print_text(notice, time);
	return report_flush();
}

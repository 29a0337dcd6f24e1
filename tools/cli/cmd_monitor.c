/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid monitor: follow a volume's events, and the changes that show while nobody holds it. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "command.h"
#include "describe.h"
#include "hook.h"
#include "interrupt.h"
#include "loss.h"
#include "message.h"
#include "names.h"
#include "progress.h"
#include "report.h"
#include "stray.h"
#include "timeout.h"

#define INSPECT_SECONDS 1.0
#define INSPECT_MS 1000
#define HOOK_MS 20

static struct {
	bool json;
	const char *program;
} settings;

static const struct cli_option options[] = {
	VALUE_OPTION("program", "PATH", parse_string, (void *)&settings.program,
		     "run this for each event, as: PATH EVENT UUID SLOT MEMBER"),
	TIMEOUT_OPTION,
	SWITCH_OPTION("json", &settings.json, "print each event as a line of JSON"),
	{ 0 },
};

struct monitor {
	const char *const *members;
	size_t count;
	struct pmraid *writer; /* while an application is reached */
	int event_fd;
	char uuid[PMRAID_UUID_BYTES];
	struct description *known; /* NULL if the volume could not be read, or not yet */
	unsigned state;		   /* the enum pmraid_state last reported, or 0 */
	bool crowded_out; /* the application has no room for another reader, as last reported */
	bool output_failed;
};

static void publish(struct monitor *monitor, const char *name, const struct pmraid_event *event)
{
	const struct notice notice = { .name = name, .uuid = monitor->uuid, .event = event };

	hook_queue(&notice);
	if (!notice_print(&notice, settings.json))
		monitor->output_failed = true;
}

static struct pmraid_event observation(unsigned slot)
{
	return (struct pmraid_event){ .slot = slot, .time_ns = (uint64_t)time(NULL) * 1000000000 };
}

static void publish_member(struct monitor *monitor, const struct pmraid_member_info *member,
			   const char *last_path)
{
	const char *state = or_unknown(member_state_name(member->state));
	struct pmraid_event event = observation(member->slot);
	char name[32];

	snprintf(name, sizeof(name), "member-%s", state);
	snprintf(event.message, sizeof(event.message), "the member is %s", state);
	snprintf(event.path, sizeof(event.path), "%s", member->path[0] ? member->path : last_path);
	publish(monitor, name, &event);
}

static void publish_checksum_errors(struct monitor *monitor,
				    const struct pmraid_member_info *member)
{
	const struct description *known = monitor->known;
	const struct pmraid_member_info *old = known ? description_find(known, member->uuid) : NULL;
	uint64_t errors = known ? description_new_checksum_errors(known, member) : 0;
	struct pmraid_event event = observation(member->slot);

	snprintf(event.path, sizeof(event.path), "%s", member->path);
	if (errors) {
		snprintf(event.message, sizeof(event.message),
			 "the member's count of checksum errors has risen by %" PRIu64, errors);
		publish(monitor, event_name(PMRAID_EVENT_CHECKSUM_ERROR), &event);
	}
	if (member->unreliable && !(old && old->unreliable)) {
		snprintf(event.message, sizeof(event.message),
			 "the member keeps failing its checksums; replace it");
		publish(monitor, event_name(PMRAID_EVENT_MEMBER_UNRELIABLE), &event);
	}
}

/*
 * Reports changes between two looks at the volume, as the events that a writer would have raised.
 */
static void publish_differences(struct monitor *monitor, const struct description *now)
{
	const struct description *known = monitor->known;
	struct pmraid_event event = observation(PMRAID_NO_SLOT);

	for (unsigned i = 0; i < now->info.member_count; i++) {
		const struct pmraid_member_info *member = &now->members[i];

		if (member->state != (known ? known->members[i].state : PMRAID_MEMBER_ACTIVE) ||
		    (known && strcmp(member->uuid, known->members[i].uuid)))
			publish_member(monitor, member, known ? known->members[i].path : "");
		if (member->state == PMRAID_MEMBER_ACTIVE)
			publish_checksum_errors(monitor, member);
	}
	if (now->info.lost_bytes <= (known ? known->info.lost_bytes : 0))
		return;
	event.offset = now->lost[0].offset;
	event.len = now->lost[0].len;
	snprintf(event.message, sizeof(event.message), "%s",
		 loss_sentence(now->info.lost_bytes).text);
	publish(monitor, event_name(PMRAID_EVENT_DATA_LOST), &event);
}

static void publish_state(struct monitor *monitor, const struct pmraid_info *info)
{
	struct pmraid_event event = observation(PMRAID_NO_SLOT);
	const char *word = or_unknown(state_name(info->state));
	char name[32];

	if (info->state == monitor->state)
		return;
	monitor->state = info->state;
	snprintf(name, sizeof(name), "volume-%s", word);
	snprintf(event.message, sizeof(event.message), "the volume is %s%s%s", word,
		 info->lost_bytes ? ": " : "",
		 info->lost_bytes ? loss_sentence(info->lost_bytes).text : "");
	publish(monitor, name, &event);
}

/* Takes over @now, which is NULL if the volume cannot be read. */
static void remember(struct monitor *monitor, struct description *now)
{
	free(monitor->known);
	monitor->known = now;
	if (now)
		publish_state(monitor, &now->info);
}

static void publish_unreadable(struct monitor *monitor)
{
	struct pmraid_event event = observation(PMRAID_NO_SLOT);

	if (!monitor->known)
		return;
	snprintf(event.message, sizeof(event.message), "%s", pmraid_errormsg());
	publish(monitor, "volume-unreadable", &event);
	remember(monitor, NULL);
	monitor->state = 0; /* so that the next state is reported */
}

/* Looks at the volume, and stays with its writer if it has one. False if it cannot be read. */
static bool inspect(struct monitor *monitor)
{
	const struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = PMRAID_OPEN_INSPECT };
	struct description *now;
	struct pmraid *vol;
	int fd;

	if (open_with_timeout(&vol, monitor->members, monitor->count, &opts))
		return false;
	/* Subscribe before describing the volume, so that no change falls between the two. */
	fd = pmraid_event_fd(vol);
	if (fd == -EUSERS && !monitor->crowded_out)
		complain("%s. Until then, inspecting the volume every second", pmraid_errormsg());
	monitor->crowded_out = fd == -EUSERS;
	now = describe_quietly(vol);
	if (now && fd >= 0) {
		monitor->writer = vol;
		monitor->event_fd = fd;
		complain("attached to the application that holds the volume");
	} else {
		pmraid_close(vol);
	}
	/* A writer that leaves between the open and the questions is no fault of the volume. */
	if (!now)
		return true;
	if (strcmp(monitor->uuid, now->info.uuid))
		remember(monitor, NULL);
	memcpy(monitor->uuid, now->info.uuid, sizeof(monitor->uuid));
	publish_differences(monitor, now);
	remember(monitor, now);
	return true;
}

/* Says why no more events come, after pmraid_event_next() gave @err. */
static void explain_end(struct monitor *monitor, int err)
{
	struct pmraid_info info = { .sz = sizeof(info) };

	if (err != -ENOTCONN)
		complain_library();
	else if (pmraid_get_info(monitor->writer, &info) == -ENOTCONN)
		complain("the application has closed the volume, or died; waiting for the next");
	else
		complain("this monitor stalled, so the application gave its place to another "
			 "reader; "
			 "attaching again when there is room");
}

static void take_events(struct monitor *monitor, bool look_anyway)
{
	struct pmraid_event event = { .sz = sizeof(event) };
	struct description *now;
	bool any = false;
	int err;

	while (!(err = pmraid_event_next(monitor->writer, &event))) {
		if (event.type == PMRAID_EVENT_VOLUME_FAILED ||
		    event.type == PMRAID_EVENT_SUPERSEDED)
			monitor->state = PMRAID_STATE_FAILED;
		if (event_name(event.type))
			publish(monitor, event_name(event.type), &event);
		any = true;
	}
	if (err != -EAGAIN) {
		explain_end(monitor, err);
		pmraid_close(monitor->writer);
		monitor->writer = NULL;
		monitor->event_fd = -1;
		return;
	}
	now = any || look_anyway ? describe_quietly(monitor->writer) : NULL;
	if (now)
		remember(monitor, now);
}

static void watch(struct monitor *monitor)
{
	double next_look = now_seconds() + INSPECT_SECONDS;

	while (!monitor->output_failed) {
		bool going_on =
			interrupt_poll(monitor->event_fd, hook_advance() ? HOOK_MS : INSPECT_MS);
		bool due = now_seconds() >= next_look;

		if (monitor->writer)
			take_events(monitor, due);
		if (!going_on)
			return;
		if (!due)
			continue;
		if (!monitor->writer && !inspect(monitor))
			publish_unreadable(monitor);
		next_look = now_seconds() + INSPECT_SECONDS;
	}
}

static int run(const char *const members[], size_t count)
{
	struct monitor monitor = {
		.members = members, .count = count, .event_fd = -1, .state = PMRAID_STATE_HEALTHY
	};

	if (settings.program && !hook_set(settings.program))
		return STATUS_FAILED;
	interrupt_defer();
	if (!inspect(&monitor)) {
		complain_library();
		return STATUS_FAILED;
	}
	if (monitor.known)
		stray_warn(monitor.known, members, count, NULL);
	if (!monitor.writer && !monitor.crowded_out)
		complain("no application can be reached; inspecting the volume every second");
	watch(&monitor);
	pmraid_close(monitor.writer);
	free(monitor.known);
	hook_finish();
	return monitor.output_failed ? STATUS_FAILED : STATUS_OK;
}

const struct command monitor_command = {
	.name = "monitor",
	.summary = "print a volume's events, and run a program for each",
	.operands = "VOLUME",
	.description =
		"Print a line for each event until SIGTERM or SIGINT, starting with whatever is\n"
		"wrong already. While no application holds the volume, inspect it every second.\n"
		"It takes no lock and changes nothing.\n",
	.examples = "  pmraid monitor /dev/shm/demo\n"
		    "  pmraid monitor --json --program /usr/local/bin/page-me name=journal\n",
	.options = options,
	.check = stray_check,
	.run = run,
};

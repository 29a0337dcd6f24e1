/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid namespaces: the machine's persistent memory, and what it takes to use each part. */
#include <stdio.h>

#include "command.h"
#include "message.h"
#include "report.h"
#include "size.h"

#define WORD(words, value) ((size_t)(value) < ARRAY_SIZE(words) ? (words)[value] : NULL)

static const char *const modes[] = {
	[PMRAID_MODE_DISABLED] = "disabled", [PMRAID_MODE_RAW] = "raw",
	[PMRAID_MODE_SECTOR] = "sector",     [PMRAID_MODE_FSDAX] = "fsdax",
	[PMRAID_MODE_DEVDAX] = "devdax",     [PMRAID_MODE_SYSTEM_RAM] = "system-ram",
};

static const char *const domains[] = {
	[PMRAID_DOMAIN_NONE] = "none",
	[PMRAID_DOMAIN_MEMORY_CONTROLLER] = "memory-controller",
	[PMRAID_DOMAIN_CPU_CACHE] = "cpu-cache",
};

static const char *const healths[] = {
	[PMRAID_HEALTH_OK] = "ok",
	[PMRAID_HEALTH_WARNING] = "warning",
	[PMRAID_HEALTH_CRITICAL] = "critical",
};

static bool json;

static const struct cli_option options[] = {
	JSON_OPTION(&json),
	{ 0 },
};

static bool has_caveat(const struct pmraid_survey_namespace *entry)
{
	return entry->usable && !entry->error && *entry->message;
}

static void print_contents(const struct pmraid_survey_namespace *entry)
{
	if (entry->volume_count)
		report_field("Volume", "%s%s%s", entry->volume_uuid, *entry->volume_name ? " " : "",
			     entry->volume_name);
	else if (entry->usable && !entry->error)
		report_field("Volume", "none");
	if (entry->volume_count > 1)
		report_field("", "and %u more: see 'pmraid list'", entry->volume_count - 1);
	if (has_caveat(entry))
		report_field("Caveat", "%s", entry->message);
	else if (*entry->message)
		report_field(entry->usable ? "Not read" : "Not usable", "%s", entry->message);
}

static void print_namespace(const struct pmraid_survey_namespace *entry)
{
	if (*entry->name)
		report_field("Namespace", "%s%s", entry->name,
			     entry->emulated ? " (memmap=: DRAM, lost with the power)" : "");
	if (*entry->device)
		report_field("Device", "/dev/%s", entry->device);
	report_field("Mode", "%s", or_unknown(WORD(modes, entry->mode)));
	report_field("Size", "%s", size_exact(entry->size_bytes).text);
	if (entry->node >= 0)
		report_field("Node", "%d", entry->node);
	if (entry->align_bytes)
		report_field("Alignment", "%s", size_short(entry->align_bytes).text);
	report_field("Domain", "%s", or_unknown(WORD(domains, entry->domain)));
	report_field("Health", "%s", or_unknown(WORD(healths, entry->health)));
	if (entry->bad_bytes > 0)
		report_field("Bad blocks", "%s", size_short((uint64_t)entry->bad_bytes).text);
	if (*entry->mount_point)
		report_field("Mounted on", "%s", entry->mount_point);
	print_contents(entry);
}

static const char *or_null(const char *text)
{
	return *text ? text : NULL;
}

static struct json_object *namespace_json(const struct pmraid_survey_namespace *entry)
{
	struct json_object *object = report_object();

	report_add_string(object, "namespace", or_null(entry->name));
	report_add_string(object, "device", or_null(entry->device));
	report_add_string(object, "mode", WORD(modes, entry->mode));
	report_add_number(object, "size_bytes", entry->size_bytes);
	report_add_node(object, entry->node);
	report_add_known(object, "align_bytes", entry->align_bytes, entry->align_bytes);
	report_add_string(object, "persistence_domain", WORD(domains, entry->domain));
	report_add_bool(object, "emulated", entry->emulated);
	report_add_string(object, "health", WORD(healths, entry->health));
	report_add_known(object, "bad_bytes", (uint64_t)entry->bad_bytes, entry->bad_bytes >= 0);
	report_add_string(object, "mount_point", or_null(entry->mount_point));
	report_add_bool(object, "usable", entry->usable);
	report_add_string(object, "remedy", entry->usable ? NULL : entry->message);
	report_add_string(object, "caveat", has_caveat(entry) ? entry->message : NULL);
	report_add_known(object, "volume_count", entry->volume_count,
			 entry->usable && !entry->error);
	report_add_string(object, "volume_uuid", or_null(entry->volume_uuid));
	report_add_string(object, "volume_name", entry->volume_count ? entry->volume_name : NULL);
	report_add_string(object, "error", entry->error ? entry->message : NULL);
	return object;
}

static int run(const char *const operands[], size_t count)
{
	struct pmraid_survey_namespace entry = { .sz = sizeof(entry) };
	struct pmraid_survey *survey;
	struct json_object *array;
	unsigned index;

	if (pmraid_survey_take(&survey, operands, count, 0)) {
		complain_library();
		return STATUS_FAILED;
	}
	array = json ? report_array() : NULL;
	for (index = 0; !pmraid_survey_get_namespace(survey, index, &entry); index++) {
		if (array) {
			report_append(array, namespace_json(&entry));
			continue;
		}
		if (index)
			putchar('\n');
		print_namespace(&entry);
	}
	pmraid_survey_free(survey);
	if (!index)
		complain(NO_HARDWARE);
	if (array)
		report_print_json(array);
	return report_flush() ? STATUS_OK : STATUS_FAILED;
}

const struct command namespaces_command = {
	.name = "namespaces",
	.summary = "show this machine's persistent memory",
	.description =
		"Show each namespace and dax device, and the volume on it. For one that cannot\n"
		"be a member as it is, show the commands that would fix that. Change nothing.\n",
	.examples = "  pmraid namespaces\n"
		    "  pmraid namespaces --json\n",
	.options = options,
	.run = run,
};

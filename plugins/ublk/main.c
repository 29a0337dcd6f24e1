/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid-ublk: a volume as a block device. */
#include <libpmraid.h>

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "beneath.h"
#include "blockdev/blocks.h"
#include "blockdev/events.h"
#include "blockdev/review.h"
#include "cli/command.h"
#include "cli/message.h"
#include "cli/stray.h"
#include "cli/timeout.h"
#include "process.h"
#include "server.h"

#define MOST_QUEUES 4096

static struct {
	struct geometry_choices geometry;
	unsigned queues;
	bool degraded, atomic;
} settings;

static bool parse_atomic(const char *option, const char *text, void *target)
{
	if (strcasecmp(text, "blocks")) {
		complain("--%s: '%s' is not a choice; write --%s blocks. Whole requests cannot be "
			 "atomic, since the kernel splits and joins them",
			 option, text, option);
		return false;
	}
	*(bool *)target = true;
	return true;
}

static bool parse_block_size(const char *option, const char *text, void *target)
{
	uint64_t *bytes = target;

	if (!parse_size(option, text, bytes))
		return false;
	if (*bytes == SECTOR_BYTES || *bytes == BLOCK_BYTES)
		return true;
	complain("--%s: '%s' is not a block size; give 512 or 4K", option, text);
	return false;
}

static bool parse_queues(const char *option, const char *text, void *target)
{
	unsigned long count = text[strspn(text, "0123456789")] ? 0 : strtoul(text, NULL, 10);

	if (!count || count > MOST_QUEUES) {
		complain("--%s: '%s' is not a number from 1 to %d", option, text, MOST_QUEUES);
		return false;
	}
	*(unsigned *)target = (unsigned)count;
	return true;
}

static const struct cli_option options[] = {
	SWITCH_OPTION("readonly", &settings.geometry.readonly,
		      "make a read-only device, which admits other readers"),
	DEGRADED_OPTION(&settings.degraded),
	VALUE_OPTION("atomic", "UNIT", parse_atomic, &settings.atomic,
		     "blocks: a crash leaves each 4 KiB block all old or all new"),
	SIZE_OPTION("block-size", parse_block_size, &settings.geometry.block_bytes,
		    "the logical block: 512 or 4K (default 512, or 4K with --atomic)"),
	SWITCH_OPTION("discard", &settings.geometry.discard, "accept discards, which store zeros"),
	VALUE_OPTION("queues", "N", parse_queues, &settings.queues,
		     "how many queues and threads (default: one for each CPU)"),
	TIMEOUT_OPTION,
	{ 0 },
};

static bool check(const char *const words[], size_t count)
{
	if (settings.atomic && settings.geometry.block_bytes == SECTOR_BYTES) {
		complain(
			"--atomic blocks needs --block-size 4K, or the kernel could split a block");
		return false;
	}
	if (settings.geometry.readonly && settings.atomic)
		complain("warning: the device is read-only, so --atomic has no writes to act on");
	if (settings.geometry.readonly && settings.geometry.discard)
		complain("warning: the device is read-only, so --discard is ignored");
	return stray_check(words, count);
}

static bool open_volume(struct target *target, struct device *device, const char *const words[],
			size_t count)
{
	const struct pmraid_open_opts opts = {
		.sz = sizeof(opts),
		.flags = (settings.geometry.readonly ? PMRAID_OPEN_READONLY : 0) |
			 (settings.degraded ? PMRAID_OPEN_DEGRADED : 0),
		.veto = beneath_veto,
		.veto_arg = device->path,
	};

	if (open_with_timeout(&target->vol, words, count, &opts) ||
	    pmraid_get_info(target->vol, &target->info)) {
		complain_library();
		return false;
	}
	timeout_warn_if_all_local(words, count);
	if (target->info.recovered)
		complain("recovered the volume after a crash");
	if (target->info.state != PMRAID_STATE_HEALTHY)
		complain("warning: the volume is degraded; 'pmraid detail' says what to do");
	return !review_volume(target->vol, &target->info, words, count);
}

static bool serve(struct device *device, const char *const words[], size_t count, int stop_fd)
{
	struct target target = { .info.sz = sizeof(target.info), .atomic = settings.atomic };
	struct event_log events;
	bool ok =
		open_volume(&target, device, words, count) && !event_log_start(&events, target.vol);

	if (ok) {
		ok = server_run(device, &target, &settings.geometry, stop_fd);
		event_log_stop(&events);
	}
	if (!pmraid_close(target.vol))
		return ok;
	complain_library();
	return false;
}

/* The device's number comes first, so that a machine without ublk leaves the volume untouched. */
static int run(const char *const words[], size_t count)
{
	unsigned queues = settings.queues ? settings.queues : (unsigned)get_nprocs();
	struct device device;
	int stop_fd;
	bool ok;

	if (!settings.geometry.block_bytes)
		settings.geometry.block_bytes = settings.atomic ? BLOCK_BYTES : SECTOR_BYTES;
	if (!device_add(&device, MIN(queues, MOST_QUEUES)))
		return STATUS_FAILED;
	stop_fd = process_prepare();
	if (device.info.nr_hw_queues < settings.queues)
		complain("warning: the kernel allows only a queue for each CPU, so there are %u",
			 device.info.nr_hw_queues);
	ok = stop_fd >= 0 && serve(&device, words, count, stop_fd);
	return device_delete(&device) && ok ? STATUS_OK : STATUS_FAILED;
}

static const struct command command = {
	.operands = "VOLUME",
	.description =
		"Make the volume a block device, print the device's name, and serve it until\n"
		"SIGTERM, SIGINT or SIGHUP. It needs root, and the kernel's ublk_drv module.\n",
	.examples = "  pmraid-ublk name=db\n"
		    "  read -r device < <(pmraid-ublk --atomic blocks name=db); server=$!\n",
	.options = options,
	.check = check,
	.run = run,
};

int main(int argc, char **argv)
{
	command_prepare_process();
	return command_run(&command, "pmraid-ublk", argc - 1, argv + 1);
}

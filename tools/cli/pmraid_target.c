/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid-target: serve one member over RDMA. */
#include <errno.h>
#include <libpmraid.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "command.h"
#include "interrupt.h"
#include "message.h"
#include "operand.h"

static struct {
	const char *listen, *key_file;
	bool ddio_off;
} settings;

static bool parse_text(const char *option, const char *text, void *target)
{
	(void)option;
	*(const char **)target = text;
	return true;
}

static const struct cli_option options[] = {
	VALUE_OPTION("listen", "ADDRESS:PORT", parse_text, &settings.listen,
		     "an address of an RDMA device, or 0.0.0.0 for all"),
	VALUE_OPTION("key-file", "FILE", parse_text, &settings.key_file,
		     "the key that initiators must have"),
	SWITCH_OPTION("ddio-off", &settings.ddio_off,
		      "declare that DDIO is off, to allow the appliance method"),
	{ 0 },
};

static bool check(const char *const members[], size_t count)
{
	if (!settings.listen)
		complain("--listen is required; give it as in --listen 192.0.2.2:7471");
	else if (!settings.key_file)
		complain("--key-file is required; make a key with: (umask 077; head -c 32 "
			 "/dev/urandom > FILE)");
	else if (count > 1)
		complain("a target serves one member; start one for each, on ports of their own");
	else if (is_search(members[0]) || is_directory(members[0]))
		complain("%s names a volume, but a target serves one member; give its device or "
			 "file",
			 members[0]);
	else
		return true;
	return false;
}

static void log_line(void *arg, const char *message)
{
	(void)arg;
	complain("%s", message);
}

/* The appliance method locks the whole member. */
static void allow_locked_memory(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	(void)setrlimit(RLIMIT_MEMLOCK, &limit);
}

/* So that a wrong or blank member shows at once, and not only to the initiator. */
static void describe(const char *member, char *text, size_t size)
{
	struct pmraid_examination found = { .sz = sizeof(found) };
	const char *holder = found.reserved_for;

	if (pmraid_examine(member, &found))
		snprintf(text, size, "%s", pmraid_errormsg());
	else if (found.slot == PMRAID_NO_SLOT)
		snprintf(text, size, "it has no slot in its volume, %s", found.volume_uuid);
	else
		snprintf(text, size, "it is slot %u of the volume %s%s(%s), reserved for %s",
			 found.slot, found.name, found.name[0] ? " " : "", found.volume_uuid,
			 *holder ? holder : "its first writer");
}

static int run(const char *const members[], size_t count)
{
	const struct pmraid_target_opts opts = { .sz = sizeof(opts),
						 .flags = settings.ddio_off ? PMRAID_TARGET_DDIO_OFF
									    : 0,
						 .listen = settings.listen,
						 .key_file = settings.key_file,
						 .log = log_line };
	char contents[PMRAID_MESSAGE_BYTES];
	struct pmraid_target *target;
	int stop_fd = interrupt_descriptor();
	int err;

	(void)count;
	if (stop_fd < 0) {
		complain("cannot wait for signals: %s", strerror(errno));
		return STATUS_FAILED;
	}
	allow_locked_memory();
	err = pmraid_target_open(&target, members[0], &opts);
	if (!err) {
		describe(members[0], contents, sizeof(contents));
		complain("serving %s on %s; %s", members[0], settings.listen, contents);
		err = pmraid_target_serve(target, stop_fd);
	}
	if (err)
		complain_library();
	pmraid_target_close(target);
	return err ? STATUS_FAILED : STATUS_OK;
}

static const struct command command = {
	.operands = "MEMBER",
	.description =
		"Serve a devdax device or a file as the member rdma://ADDRESS:PORT?key-file=FILE\n"
		"of a mirror on another host, until SIGTERM, SIGINT or SIGHUP.\n",
	.examples = "  pmraid-target --listen 192.0.2.2:7471 --key-file /etc/pmraid/db.key "
		    "/dev/dax0.0\n",
	.options = options,
	.check = check,
	.run = run,
};

int main(int argc, char **argv)
{
	command_prepare_process();
	return command_run(&command, "pmraid-target", argc - 1, argv + 1);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid spare: add, remove and list the members that wait for a slot. */
#include "command.h"
#include "message.h"
#include "newfile.h"
#include "repair.h"
#include "report.h"
#include "stray.h"

static struct repair repair = REPAIR_DEFAULTS;
static struct {
	const char *add, *remove;
	bool force;
} settings;

static const struct cli_option options[] = {
	VALUE_OPTION("add", "MEMBER", parse_new_member, (void *)&settings.add,
		     "keep this one ready; a file that does not exist is made"),
	VALUE_OPTION("remove", "MEMBER", parse_string, (void *)&settings.remove,
		     "let go of this one, and leave it blank"),
	JOIN_FORCE_OPTION(&settings.force),
	REPAIR_OPTIONS(repair),
	{ 0 },
};

static bool add(void)
{
	if (!repair_check(pmraid_spare_add(repair.vol, settings.add,
					   settings.force ? PMRAID_JOIN_FORCE : 0)))
		return false;
	repair_announce_joiner(&repair, settings.add);
	return true;
}

static bool change(const char *const members[], size_t count)
{
	return repair_begin(&repair, members, count) &&
	       (settings.add ? add()
			     : repair_check(pmraid_spare_remove(repair.vol, settings.remove))) &&
	       repair_finish_rebuilds(&repair);
}

static bool look(const char *const members[], size_t count)
{
	repair.rate = RATE_UNCHANGED;
	repair_open(&repair, members, count,
		    (struct pmraid_open_opts){ .flags = PMRAID_OPEN_INSPECT });
	return repair_check(repair.open_error) && repair_prepare(&repair);
}

static bool report(void)
{
	struct json_object *object = repair.json ? report_object() : NULL;
	bool lost = repair.member && repair_met_loss(&repair);

	if (object)
		description_add_spares(object, repair.volume);
	else if (repair.volume->info.spare_count)
		description_print_spares(repair.volume);
	else
		report_field("Spare", "none waiting");
	return repair_report(&repair, object) && !lost;
}

static void warn_of_idle_options(void)
{
	if (settings.force && !settings.add)
		complain("warning: --force is ignored without --add");
	if (repair.rate != RATE_UNCHANGED && !repair.member)
		complain("warning: --rate is ignored, since listing the spares starts no rebuild");
}

static int run(const char *const members[], size_t count)
{
	bool ok;

	if (settings.add && settings.remove) {
		complain("give --add or --remove, not both");
		return STATUS_USAGE;
	}
	repair.member = settings.add ? settings.add : settings.remove;
	warn_of_idle_options();
	ok = repair.member ? change(members, count) : look(members, count);
	ok = repair_end(&repair) && ok;
	return ok && report() ? STATUS_OK : STATUS_FAILED;
}

const struct command spare_command = {
	.name = "spare",
	.summary = "add, remove or list spares",
	.operands = "VOLUME",
	.description =
		"A spare takes the slot of a member that fails, by itself. List the spares that\n"
		"are waiting, after adding or removing one.\n",
	.examples = "  pmraid spare --add /dev/shm/demo/spare /dev/shm/demo\n"
		    "  pmraid spare /dev/shm/demo\n",
	.options = options,
	.check = stray_check,
	.run = run,
};

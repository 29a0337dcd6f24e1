/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid create: make a volume. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "advice.h"
#include "command.h"
#include "describe.h"
#include "habits.h"
#include "interrupt.h"
#include "margin.h"
#include "message.h"
#include "missing.h"
#include "names.h"
#include "namesake.h"
#include "newfile.h"
#include "paste.h"
#include "progress.h"
#include "report.h"
#include "risk.h"
#include "size.h"
#include "strips.h"
#include "timeout.h"

static struct {
	struct pmraid_create_opts opts;
	bool checksums, force, dry_run, json;
} settings;

static const struct cli_option options[] = {
	VALUE_OPTION("level", "L", parse_level, &settings.opts.level,
		     LEVEL_CHOICES "; also raid5, mirror, stripe"),
	VALUE_OPTION("placement", "P", parse_placement, &settings.opts.placement,
		     PLACEMENT_CHOICES " (default as-given)"),
	SIZE_OPTION("chunk", parse_chunk_size, &settings.opts.chunk_bytes,
		    "a power of two from 4K (default 64K on parity, else 2M)"),
	SIZE_OPTION("page-size", parse_page_size, &settings.opts.page_bytes,
		    "for page strips: 512, 1K, 2K, 4K, 8K, 16K, 32K or 64K"),
	SWITCH_OPTION("checksums", &settings.checksums,
		      "verify every read, and repair silent corruption"),
	SIZE_OPTION("size", parse_member_size, &settings.opts.member_bytes,
		    "of each file to be made; at least 32M"),
	SIZE_OPTION("limit", parse_member_size, &settings.opts.limit_bytes,
		    "use at most this much of each member"),
	VALUE_OPTION("name", "NAME", parse_string, &settings.opts.name,
		     "a name to find the volume by, as name=NAME"),
	SWITCH_OPTION("force", &settings.force, "overwrite members that hold data"),
	SWITCH_OPTION("dry-run", &settings.dry_run,
		      "check everything, show the result, change nothing"),
	TIMEOUT_OPTION,
	JSON_OPTION(&settings.json),
	{ 0 },
};

/* What a dry run found, which tells an interrupted create what to remove. */
struct plan {
	struct description *volume;
	struct advice advice;
	uint64_t checksum_cost_bytes; /* of capacity */
	bool is_new[PMRAID_MAX_MEMBERS];
};

static void find_new_files(struct plan *plan)
{
	struct stat status;

	for (unsigned i = 0; i < plan->volume->info.member_count; i++) {
		const char *path = plan->volume->members[i].path;

		plan->is_new[i] = *path && !is_uri(path) && lstat(path, &status) && errno == ENOENT;
	}
}

/* Exits in the middle of a create. The library treats that as a crash, so no volume is left. */
static void abandon(const struct plan *plan)
{
	bool all_new = true;

	for (unsigned i = 0; i < plan->volume->info.member_count; i++) {
		const char *path = plan->volume->members[i].path;

		if (!plan->is_new[i])
			all_new = all_new && !*path;
		else if (unlink(path) && errno != ENOENT)
			complain("cannot remove %s: %s", path, strerror(errno));
	}
	complain("interrupted; no volume was made%s",
		 all_new ? "" : ", and members that existed may be partly erased");
	interrupt_deliver();
}

static void on_progress(void *plan, uint64_t done_bytes, uint64_t total_bytes)
{
	if (interrupted())
		abandon(plan);
	progress_update(done_bytes, total_bytes);
}

/* Whether @member gets the error @refusal even alone, with options that cannot be at fault. */
static bool is_unfit(const char *member, const char *refusal)
{
	const struct pmraid_create_opts opts = {
		.sz = sizeof(opts),
		.flags = PMRAID_OPEN_NO_THREAD | PMRAID_CREATE_FORCE | PMRAID_CREATE_DRY_RUN,
		.level = PMRAID_LEVEL_LINEAR,
		.member_bytes = MIN_MEMBER_BYTES,
	};
	struct pmraid *vol;

	if (create_with_timeout(&vol, &member, 1, &opts))
		return strcmp(pmraid_errormsg(), refusal) == 0;
	(void)pmraid_close(vol);
	return false;
}

/* The library gives -EINVAL both for a bad request and for an unfit member, which is no misuse. */
static bool is_misuse(const char *const members[], size_t count)
{
	char *refusal = strdup(pmraid_errormsg());
	bool misuse = refusal != NULL;

	for (size_t i = 0; misuse && i < count; i++)
		misuse = !members[i] || !members[i][0] || !is_unfit(members[i], refusal);
	free(refusal);
	return misuse;
}

/* A limit or a sandbox may forbid threads, their stacks or their descriptors. */
static bool may_be_for_want_of_threads(int err)
{
	return err == -EAGAIN || err == -EPERM || err == -ENOMEM || err == -EMFILE;
}

/* Calls the library, and leaves a description of the result in @volume. Returns a STATUS_*. */
static int create(const char *const members[], size_t count, const struct pmraid_create_opts *opts,
		  struct description **volume)
{
	struct pmraid *vol;
	int err = create_with_timeout(&vol, members, count, opts);

	/*
	 * The service thread starts once the volume is made, so that is all that force overwrites:
	 * the dry run has refused other data.
	 */
	if (may_be_for_want_of_threads(err) && !(opts->flags & PMRAID_OPEN_NO_THREAD)) {
		struct pmraid_create_opts alone = *opts;

		alone.flags |= PMRAID_OPEN_NO_THREAD | PMRAID_CREATE_FORCE;
		err = create_with_timeout(&vol, members, count, &alone);
	}
	progress_clear();
	if (err) {
		complain_library();
		return err == -EINVAL && is_misuse(members, count) ? STATUS_USAGE : STATUS_FAILED;
	}
	*volume = describe(vol);
	if (pmraid_close(vol)) {
		complain_library();
		return STATUS_FAILED;
	}
	return *volume ? STATUS_OK : STATUS_FAILED;
}

/* A small table fits beside the other metadata, so only a plan without it shows what it costs. */
static int find_checksum_cost(struct plan *plan, const char *const members[], size_t count,
			      struct pmraid_create_opts rehearsal)
{
	struct description *plain = NULL;
	int status;

	rehearsal.flags &= ~(uint64_t)PMRAID_CREATE_CHECKSUMS;
	status = create(members, count, &rehearsal, &plain);
	if (status == STATUS_OK && plain->info.size_bytes > plan->volume->info.size_bytes)
		plan->checksum_cost_bytes = plain->info.size_bytes - plan->volume->info.size_bytes;
	free(plain);
	return status;
}

static void print_checksum_cost(const struct pmraid_info *info, uint64_t cost_bytes)
{
	if (cost_bytes)
		printf("\nThe checksums cost %s, or %.2f%% of the capacity.\n",
		       size_short(cost_bytes).text,
		       100 * (double)cost_bytes / (double)(cost_bytes + info->size_bytes));
	else if (info->checksum_bytes)
		puts("\nThe checksums cost no capacity: their table fits in space that is left "
		     "over.");
}

static bool has_a_known_node(const struct description *volume)
{
	for (unsigned i = 0; i < volume->info.member_count; i++)
		if (volume->members[i].node >= 0)
			return true;
	return false;
}

static bool has_a_space_at_an_end(const char *name)
{
	for (const char *at = name; *at; at++)
		if (paste_skip_spaces(at) != at && (at == name || !*paste_skip_spaces(at)))
			return true;
	return false;
}

static void warn(const struct description *volume, const struct plan *plan)
{
	const char *name = volume->info.name;

	if (settings.opts.chunk_bytes && !volume->info.chunk_bytes)
		complain("warning: level %s has no chunks, so --chunk is ignored",
			 level_name(volume->info.level));
	margin_warn_of_unused_size(plan->volume, plan->is_new, settings.opts.member_bytes);
	margin_warn(volume, settings.opts.limit_bytes);
	missing_warn(volume);
	if (settings.opts.placement != PMRAID_PLACE_AS_GIVEN && !has_a_known_node(volume))
		complain("warning: no member's NUMA node is known, so --placement is ignored");
	if (paste_is_quoted(name) || is_search(name) || has_a_space_at_an_end(name))
		complain("warning: the volume's name is all of '%s', so it is found as name=%s",
			 name, name);
	strips_warn(volume, &plan->advice);
	namesake_warn(volume);
	risk_warn(volume);
	risk_warn_of_caveats(volume);
}

static int report(const struct description *volume, const struct plan *plan)
{
	const struct advice *advice = &plan->advice;

	if (settings.json) {
		struct json_object *object = description_json(volume);

		report_add_bool(object, "dry_run", volume->planned);
		report_add_number(object, "checksum_cost_bytes", plan->checksum_cost_bytes);
		margin_add(object, volume, settings.opts.limit_bytes);
		missing_add(object, volume);
		advice_add(object, advice);
		strips_add_fits(object, volume);
		report_print_json(object);
	} else {
		puts(volume->planned ? "Dry run: nothing was changed. This volume would be made.\n"
				     : "Created a volume.\n");
		description_print(volume);
		print_checksum_cost(&volume->info, plan->checksum_cost_bytes);
		margin_print(volume, settings.opts.limit_bytes);
		advice_print(advice, &volume->info);
		strips_print_fits(volume);
		missing_print(volume);
	}
	if (!report_flush())
		return STATUS_FAILED;
	warn(volume, plan);
	return STATUS_OK;
}

/* Removes the new volume, for a signal that came after the last report of progress. */
static void undo(const struct plan *plan)
{
	for (unsigned i = 0; i < plan->volume->info.member_count; i++) {
		const char *path = plan->volume->members[i].path;

		if (*path && !plan->is_new[i] && pmraid_wipe(&path, 1, 0))
			complain_library();
	}
	abandon(plan);
}

static int carry_out(struct plan *plan, const char *const members[], size_t count)
{
	struct pmraid_create_opts opts = settings.opts;
	struct description *volume = NULL;
	int status;

	opts.flags &= ~(uint64_t)PMRAID_OPEN_NO_THREAD; /* so that the members are zeroed at once */
	opts.progress = on_progress;
	opts.progress_arg = plan;
	interrupt_defer();
	progress_start("Creating");
	status = create(members, count, &opts, &volume);
	if (status != STATUS_OK)
		interrupt_deliver();
	else if (interrupted())
		undo(plan);
	else
		status = report(volume, plan);
	free(volume);
	return status;
}

static void warn_of_words(const char *const members[], size_t count)
{
	const char *named[PMRAID_MAX_MEMBERS];
	size_t named_count = 0;

	for (size_t i = 0; i < count; i++)
		if (members[i])
			named[named_count++] = members[i];
	newfile_warn(named, named_count);
	timeout_warn_if_all_local(named, named_count);
}

/* @members has NULL for an empty slot. */
static int run_on(const char *const members[], size_t count)
{
	struct pmraid_create_opts rehearsal;
	struct plan plan = { 0 };
	int status;

	if (!settings.opts.level) {
		complain("--level is missing; choose " LEVEL_CHOICES);
		return STATUS_USAGE;
	}
	if (settings.opts.page_bytes && !level_parities(settings.opts.level)) {
		complain("--page-size spreads each page over a parity row, and level %s has no "
			 "parity; choose --level 4, 5 or 6, or leave --page-size out",
			 level_name(settings.opts.level));
		return STATUS_USAGE;
	}
	if (settings.checksums &&
	    (settings.opts.level == PMRAID_LEVEL_0 || settings.opts.level == PMRAID_LEVEL_LINEAR)) {
		complain("--checksums needs a write log, to keep bytes and their checksum together "
			 "in a crash, and a copy to repair from. Level %s has neither; choose "
			 "--level 1, 4, 5, 6 or 10, or leave --checksums out",
			 level_name(settings.opts.level));
		return STATUS_USAGE;
	}
	settings.opts.sz = sizeof(settings.opts);
	settings.opts.flags = PMRAID_OPEN_NO_THREAD | PMRAID_CREATE_DEGRADED |
			      (settings.force ? PMRAID_CREATE_FORCE : 0) |
			      (settings.checksums ? PMRAID_CREATE_CHECKSUMS : 0);
	rehearsal = settings.opts;
	rehearsal.flags |= PMRAID_CREATE_DRY_RUN;
	status = create(members, count, &rehearsal, &plan.volume);
	if (status == STATUS_OK && settings.checksums)
		status = find_checksum_cost(&plan, members, count, rehearsal);
	if (status == STATUS_OK) {
		plan.volume->planned = true;
		find_new_files(&plan);
		warn_of_words(members, count);
		plan.advice = advice_find(members, count, &rehearsal, &plan.volume->info);
		status = settings.dry_run ? report(plan.volume, &plan)
					  : carry_out(&plan, members, count);
	}
	free(plan.volume);
	return status;
}

static int run(const char *const words[], size_t count)
{
	const char **members = (const char **)must_have(calloc(count, sizeof(*members)));
	int status;

	for (size_t i = 0; i < count; i++)
		members[i] = missing_is_keyword(words[i]) ? NULL : words[i];
	status = run_on(members, count);
	free((void *)members);
	return status;
}

static bool check(const char *const words[], size_t count)
{
	if (count > 1 && !habit_check_first_member(words[0], words[1]))
		return false;
	for (size_t i = 0; i < count; i++)
		if (!missing_is_keyword(words[i]) &&
		    !(missing_check_spelling(words[i]) && newfile_check(&words[i], 1)))
			return false;
	return true;
}

const struct command create_command = {
	.name = "create",
	.summary = "make a volume",
	.operands = "MEMBER...",
	.description =
		"Make a volume that reads as zeros; --level is required. A MEMBER is a devdax\n"
		"device, a namespace, a file or, on levels 1 and 10, an NBD or RDMA URI. Files\n"
		"that do not exist are made at --size. K, M, G and T are powers of 1024.\n"
		"The word 'missing' leaves a slot empty, for 'pmraid replace' to fill.\n"
		"\n"
		"On levels 4, 5 and 6, --page-size spreads each page over all data members, so\n"
		"that writing an aligned page reads nothing and is atomic.\n"
		"\n"
		"--checksums works on every level but 0 and linear, and cannot be added later.\n",
	.examples =
		"  pmraid-create --level 5 --size 1G /dev/shm/a /dev/shm/b /dev/shm/c\n"
		"  pmraid-create --level 5 --page-size 4K --name db /dev/dax0.{0,1,2,3,4}\n"
		"  pmraid-create --level mirror --checksums --name journal /dev/dax0.0 "
		"/dev/dax1.0\n"
		"  pmraid-create --level mirror --limit 125G /dev/dax0.0 missing\n"
		"  pmraid-create --level mirror /dev/dax0.0 nbd://standby/journal\n"
		"  pmraid-create --level 0 --placement per-node --dry-run namespace{0,1,2,3}.0\n",
	.options = options,
	.check = check,
	.run = run,
};

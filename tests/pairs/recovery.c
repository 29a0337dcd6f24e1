/* SPDX-License-Identifier: BSD-3-Clause */
/* The two ways back from a disaster: a rescue, and a takeover by another host. */
#include <errno.h>
#include <string.h>

#include "trial.h"

static int plan_rescue(const struct trial *trial, struct pmraid_rescue **plan)
{
	const struct pmraid_rescue_opts opts = { .sz = sizeof(opts), .timeout_ms = PATIENCE_MS };
	const char *list[MOST_NAMES];

	return pmraid_rescue_plan(plan, list, names_list(trial, list), &opts);
}

static const char *file_behind(const struct trial *trial, const char *name)
{
	for (unsigned i = 0; i < trial->remote_count; i++)
		if (!strcmp(name, trial->uris[i].text))
			return trial->files[i].text;
	return name;
}

/* Every member loses its first MiB, which must lose no data. */
static bool wipe_and_rescue(struct trial *trial)
{
	static const char zeros[MIB];
	struct pmraid_rescue_info info = { .sz = sizeof(info) };
	struct pmraid_rescue *plan;
	enum kind kind = trial->first->kind;
	int rc;

	if (!trial->first_ended && (kind == KIND_HOLDER || kind == KIND_PASSING)) {
		names_refresh(trial);
		assert_false(succeeds(trial, plan_rescue(trial, &plan)));
		return false;
	}
	trial->first_ended = trial->first != &spare; /* which must still take a slot */
	let_go(trial);
	for (unsigned i = 0; i < trial->names.count; i++)
		if (strcmp(trial->names.at[i].text, trial->spare.text))
			file_write(file_behind(trial, trial->names.at[i].text), zeros, MIB, 0);
	assert_ok(plan_rescue(trial, &plan));
	assert_ok(pmraid_rescue_get_info(plan, &info));
	rc = pmraid_rescue_apply(plan);
	pmraid_rescue_free(plan);
	assert_ok(rc);
	assert_true(info.needed);
	assert_int_equal(info.lost_bytes, 0);
	hand_over(trial, trial->owner, false);
	return settle(trial);
}

/* The new primary's host has the remote member, and none of its group's other copies. */
static void leave_group_behind(struct trial *trial, const char *uri)
{
	struct pmraid *vol = trial->fix->vol;
	struct pmraid_zone_info zone = zone_info(vol, 0);

	names_refresh(trial);
	for (unsigned slot = 0; slot < zone.member_count / zone.group_count; slot++) {
		struct pmraid_member_info info = member_info(vol, slot);

		names_drop(trial, info.path);
		names_drop(trial, info.rebuilding_path);
	}
	names_drop(trial, trial->spare.text);
	trial->names.at[trial->names.count++] = format_text("%s", uri);
	trial->lacks_member = true;
}

/* What the old primary writes now must fail, and never reach the new one. */
static void stop_old_primary(struct trial *trial)
{
	const struct holder *holder = trial->holder;
	struct pmraid *vol = trial->fix->vol;

	if (!trial->readonly) {
		assert_false(holder->write(trial));
		assert_non_null(strstr(trial->refusal.message, "no longer the primary"));
	}
	if (trial->first->abandon)
		trial->first->abandon(trial);
	trial->first_ended = true;
	trial->holder = NULL;
	trial->fix->vol = NULL;
	(void)pmraid_close(vol);
	holder->close(trial);
	*trial->refusal.code = 0;
}

static bool take_over(struct trial *trial)
{
	const struct pmraid_takeover_opts opts = { .sz = sizeof(opts), .timeout_ms = PATIENCE_MS };
	struct path uri = has(trial, &nbd_copy) ? trial->uris[0] : rdma_uri_elsewhere();
	const struct holder *holder = trial->holder;
	struct pmraid_member_info old = member_info(trial->fix->vol, 0);
	bool fails_back = old.state == PMRAID_MEMBER_ACTIVE && *old.path == '/';

	leave_group_behind(trial, uri.text);
	if (!succeeds(trial, pmraid_takeover(uri.text, &opts))) {
		trial->lacks_member = false;
		return false;
	}
	stop_old_primary(trial);
	hand_over(trial, holder, false);
	holder->check(trial);
	assert_true(holder->write(trial));
	trial->lacks_member = false;
	if (fails_back) {
		assert_ok(pmraid_readd(trial->fix->vol, old.path, PMRAID_JOIN_FORCE));
		assert_true(settle(trial));
		assert_true(is_working_member(trial, old.path));
	}
	return true;
}

const struct feature rescue = { "Rs", KIND_FINAL, ALL_LEVELS, .start = wipe_and_rescue };
const struct feature takeover = { "Tk", KIND_FINAL, MIRROR_LEVELS, .start = take_over };

/* SPDX-License-Identifier: BSD-3-Clause */
/* What the commands that repair a volume have in common, whether or not an application holds it. */
#ifndef CLI_REPAIR_H
#define CLI_REPAIR_H

#include <json.h>
#include <libpmraid.h>
#include <stdbool.h>

#include "describe.h"
#include "names.h"
#include "options.h"
#include "risk.h"
#include "size.h"
#include "timeout.h"

#define RATE_UNCHANGED UINT64_MAX

struct repair {
	/* From the command line. */
	bool degraded, json;
	uint64_t rate;
	const char *const *operands;
	size_t operand_count;
	const char *member; /* that an option names, or NULL */

	struct pmraid *vol;
	int open_error;
	bool live;	       /* the work is done by the application that holds the volume */
	bool called_off;       /* this command ended a rebuild on purpose */
	unsigned resumed_slot; /* that `member` was joining before the open, or PMRAID_NO_SLOT */
	uint64_t old_rate;
	struct standard standard; /* before any change */
	uint64_t old_lost_bytes;
	uint64_t known_out; /* mask of the slots whose failure is no news to the user */
	char last_joiner[PMRAID_UUID_BYTES]; /* UUID of the last local one announced */
	struct description *volume;	     /* as last seen; it outlives the handle */
	struct pmraid_progress progress;     /* when the last wait ended */
};

#define REPAIR_DEFAULTS                                                                            \
	{ .rate = RATE_UNCHANGED, .resumed_slot = PMRAID_NO_SLOT, .old_rate = RATE_UNCHANGED }
#define RATE_OPTION(target)                                                                        \
	{ "rate",     "SIZE",	"at most so much of a member a second; 0 for no limit",            \
	  parse_rate, (target), rate_is_split,                                                     \
	  false }
#define REPAIR_OPTIONS(repair)                                                                     \
	RATE_OPTION(&(repair).rate), DEGRADED_OPTION(&(repair).degraded), TIMEOUT_OPTION,          \
		JSON_OPTION(&(repair).json)
#define SLOT_OPTION(target)                                                                        \
	VALUE_OPTION("slot", "N", parse_slot, target, "the slot, as 'pmraid detail' shows it")
#define JOIN_FORCE_OPTION(target)                                                                  \
	SWITCH_OPTION("force", target, "take the member even if it holds other data")

/*
 * Unless it says otherwise, a call that returns false has complained.
 *
 * Opens the volume, or reaches its writer, and defers signals. Call repair_end() either way.
 */
bool repair_begin(struct repair *repair, const char *const operands[], size_t count);

/* The same for a command that has `member` join, and may be given again after an interruption. */
bool repair_begin_join(struct repair *repair, const char *const operands[], size_t count);

/* The two halves of repair_begin(). The first leaves complaining of `open_error` to the caller. */
bool repair_open(struct repair *repair, const char *const operands[], size_t count,
		 struct pmraid_open_opts opts);
bool repair_prepare(struct repair *repair);

/* Whether a library call that returned @err succeeded. */
bool repair_check(int err);

/*
 * The same for a call that has `member` join. The open resumes an interrupted rebuild, which may
 * end before the command asks for it again. That is a success too.
 */
bool repair_check_join(const struct repair *repair, int err);

bool repair_has_slot(const struct repair *repair, unsigned slot);

/*
 * These show progress until the work has ended, or a signal comes, and then refresh `volume`. Only
 * the last waits for a resync as well as for rebuilds.
 */
bool repair_await_rebuilds(struct repair *repair);
bool repair_await_grow(struct repair *repair); /* its error is left in `progress` */
bool repair_await_scrub(struct repair *repair);
bool repair_await_all(struct repair *repair);

/* Waits for rebuilds that began by themselves, unless the writer can be left to finish them. */
bool repair_finish_rebuilds(struct repair *repair);

/* Waits for rebuilds, and requires that @slot is then filled by the member that was joining it. */
bool repair_await_slot(struct repair *repair, unsigned slot);

/* Puts the writer's rate limit back and closes the volume. Dies of a signal that was deferred. */
bool repair_end(struct repair *repair);

/*
 * For a member that has just begun to join. Warns if it is less durable than the others, and tells
 * the user to name it from now on if VOLUME as it was given does not find it.
 */
void repair_announce_joiner(struct repair *repair, const char *member);

/* Whether a rebuild that this command waited for has, or may have, lost data. */
bool repair_met_loss(const struct repair *repair);

/*
 * Ends a report with the volume's state, lost data and resync: in @object, or as text if that is
 * NULL. Frees `volume`.
 */
bool repair_report(struct repair *repair, struct json_object *object);

/* Looks at the volume again. */
bool repair_refresh(struct repair *repair);

/* Looks at a volume without opening it for writing. Returns NULL, with no complaint, on failure. */
struct description *repair_inspect(const char *const operands[], size_t count);

/*
 * The slot that @member is being rebuilt in, or PMRAID_NO_SLOT. A URI gets the latter, since a
 * server that is down would be waited for twice.
 */
unsigned repair_slot_being_filled_on(const char *member);

/* Whether @member is a URI that VOLUME names. It does not complain. */
bool repair_is_operand_uri(const struct repair *repair, const char *member);

#endif

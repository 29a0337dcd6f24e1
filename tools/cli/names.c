/* SPDX-License-Identifier: BSD-3-Clause */
#include "names.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "command.h"
#include "message.h"
#include "suggest.h"

#define LOOK_UP(table, value) ((size_t)(value) < ARRAY_SIZE(table) ? (table)[value] : NULL)

static const char *const levels[] = {
	[PMRAID_LEVEL_0] = "0",	  [PMRAID_LEVEL_LINEAR] = "linear", [PMRAID_LEVEL_1] = "1",
	[PMRAID_LEVEL_4] = "4",	  [PMRAID_LEVEL_5] = "5",	    [PMRAID_LEVEL_6] = "6",
	[PMRAID_LEVEL_10] = "10",
};

static const struct {
	const char *word;
	enum pmraid_level level;
} level_aliases[] = {
	{ "stripe", PMRAID_LEVEL_0 },	   { "striped", PMRAID_LEVEL_0 },
	{ "mirror", PMRAID_LEVEL_1 },	   { "mirrored", PMRAID_LEVEL_1 },
	{ "concat", PMRAID_LEVEL_LINEAR }, { "1+0", PMRAID_LEVEL_10 },
};

static const char *const placements[] = {
	[PMRAID_PLACE_AS_GIVEN] = "as-given",
	[PMRAID_PLACE_PER_NODE] = "per-node",
	[PMRAID_PLACE_ACROSS_NODES] = "across-nodes",
};

static bool refuse(const char *option, const char *text, const char *nearest, const char *choices)
{
	if (nearest)
		complain("--%s: unknown %s '%s'; did you mean %s?", option, option, text, nearest);
	else
		complain("--%s: unknown %s '%s'; choose %s", option, option, text, choices);
	return false;
}

static bool matches(struct suggestion *nearest, const char *word)
{
	suggest_consider(nearest, word);
	return !strcasecmp(nearest->typed, word);
}

bool parse_level(const char *option, const char *text, void *target)
{
	struct suggestion nearest = { .typed = text };
	enum pmraid_level *level = target;

	if (!strncasecmp(text, "raid", 4))
		nearest.typed = text + 4 + strspn(text + 4, "-_ \xc2\xa0");
	for (size_t i = PMRAID_LEVEL_0; i < ARRAY_SIZE(levels); i++) {
		if (matches(&nearest, levels[i])) {
			*level = (enum pmraid_level)i;
			return true;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(level_aliases); i++) {
		if (matches(&nearest, level_aliases[i].word)) {
			*level = level_aliases[i].level;
			return true;
		}
	}
	/* No number is suggested for a mistyped one, as the levels differ in what they survive. */
	return refuse(option, text, strpbrk(text, "0123456789") ? NULL : nearest.best,
		      LEVEL_CHOICES);
}

bool parse_placement(const char *option, const char *text, void *target)
{
	struct suggestion nearest = { .typed = text };

	for (size_t i = 0; i < ARRAY_SIZE(placements); i++) {
		if (matches(&nearest, placements[i])) {
			*(enum pmraid_placement *)target = (enum pmraid_placement)i;
			return true;
		}
	}
	return refuse(option, text, nearest.best, PLACEMENT_CHOICES);
}

bool parse_string(const char *option, const char *text, void *target)
{
	(void)option;
	*(const char **)target = text;
	return true;
}

bool parse_slot(const char *option, const char *text, void *target)
{
	unsigned long slot = strtoul(text, NULL, 10);

	if (text[strspn(text, "0123456789")] || slot >= PMRAID_MAX_MEMBERS) {
		complain("--%s: '%s' is not a number from 0 to %d; 'pmraid detail' shows the slots",
			 option, text, PMRAID_MAX_MEMBERS - 1);
		return false;
	}
	*(unsigned *)target = (unsigned)slot;
	return true;
}

unsigned level_parities(enum pmraid_level level)
{
	if (level == PMRAID_LEVEL_6)
		return 2;
	return level == PMRAID_LEVEL_4 || level == PMRAID_LEVEL_5;
}

const char *level_name(enum pmraid_level level)
{
	return LOOK_UP(levels, level);
}

const char *level_meaning(enum pmraid_level level)
{
	static const char *const meanings[] = {
		[PMRAID_LEVEL_0] = "striped",	       [PMRAID_LEVEL_LINEAR] = "end to end",
		[PMRAID_LEVEL_1] = "mirror",	       [PMRAID_LEVEL_4] = "fixed parity",
		[PMRAID_LEVEL_5] = "rotating parity",  [PMRAID_LEVEL_6] = "double parity",
		[PMRAID_LEVEL_10] = "striped mirrors",
	};

	return LOOK_UP(meanings, level);
}

const char *placement_name(enum pmraid_placement placement)
{
	return LOOK_UP(placements, placement);
}

const char *state_name(enum pmraid_state state)
{
	static const char *const names[] = {
		[PMRAID_STATE_HEALTHY] = "healthy",
		[PMRAID_STATE_DEGRADED] = "degraded",
		[PMRAID_STATE_REBUILDING] = "rebuilding",
		[PMRAID_STATE_FAILED] = "failed",
	};

	return LOOK_UP(names, state);
}

const char *member_state_name(enum pmraid_member_state state)
{
	static const char *const names[] = {
		[PMRAID_MEMBER_ACTIVE] = "active",	   [PMRAID_MEMBER_MISSING] = "missing",
		[PMRAID_MEMBER_STALE] = "stale",	   [PMRAID_MEMBER_FAILED] = "failed",
		[PMRAID_MEMBER_REBUILDING] = "rebuilding", [PMRAID_MEMBER_SPARE] = "spare",
	};

	return LOOK_UP(names, state);
}

const char *persistence_name(enum pmraid_persistence persistence)
{
	static const char *const names[] = {
		[PMRAID_PERSISTENCE_DAX] = "dax",
		[PMRAID_PERSISTENCE_VOLATILE] = "volatile",
		[PMRAID_PERSISTENCE_PAGE] = "page",
		[PMRAID_PERSISTENCE_REMOTE] = "remote",
	};

	return LOOK_UP(names, persistence);
}

const char *activity_name(enum pmraid_activity activity)
{
	static const char *const names[] = {
		[PMRAID_ACTIVITY_REBUILD] = "rebuild",
		[PMRAID_ACTIVITY_SCRUB] = "scrub",
		[PMRAID_ACTIVITY_RESYNC] = "resync",
		[PMRAID_ACTIVITY_GROW] = "grow",
	};

	return LOOK_UP(names, activity);
}

const char *event_name(enum pmraid_event_type type)
{
	static const char *const names[] = {
		[PMRAID_EVENT_MISSED] = "events-missed",
		[PMRAID_EVENT_MEMBER_FAILED] = "member-failed",
		[PMRAID_EVENT_VOLUME_FAILED] = "volume-failed",
		[PMRAID_EVENT_BLOCK_REPAIRED] = "block-repaired",
		[PMRAID_EVENT_DATA_LOST] = "data-lost",
		[PMRAID_EVENT_REBUILD_STARTED] = "rebuild-started",
		[PMRAID_EVENT_REBUILD_FINISHED] = "rebuild-finished",
		[PMRAID_EVENT_REBUILD_FAILED] = "rebuild-failed",
		[PMRAID_EVENT_SCRUB_STARTED] = "scrub-started",
		[PMRAID_EVENT_SCRUB_FINISHED] = "scrub-finished",
		[PMRAID_EVENT_MISMATCH] = "mismatch",
		[PMRAID_EVENT_SPARE_DROPPED] = "spare-dropped",
		[PMRAID_EVENT_RANGE_IN_DOUBT] = "range-in-doubt",
		[PMRAID_EVENT_NO_SPACE] = "no-space",
		[PMRAID_EVENT_HANDLER_DISPLACED] = "handler-displaced",
		[PMRAID_EVENT_MEMBER_DELETED] = "member-deleted",
		[PMRAID_EVENT_CHECKSUM_ERROR] = "checksum-error",
		[PMRAID_EVENT_MEMBER_UNRELIABLE] = "member-unreliable",
		[PMRAID_EVENT_MAP_REVOKED] = "map-revoked",
		[PMRAID_EVENT_RESYNC_FAILED] = "resync-failed",
		[PMRAID_EVENT_GROWN] = "grown",
		[PMRAID_EVENT_GROW_FAILED] = "grow-failed",
		[PMRAID_EVENT_SLOT_ATTACHED] = "slot-attached",
		[PMRAID_EVENT_SLOT_DETACHED] = "slot-detached",
		[PMRAID_EVENT_SUPERSEDED] = "superseded",
	};

	return LOOK_UP(names, type);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* The report on a whole volume, which create and detail share. */
#ifndef CLI_DESCRIBE_H
#define CLI_DESCRIBE_H

#include <json.h>
#include <libpmraid.h>
#include <stdbool.h>

#define TAKEN_OVER_TEXT                                                                            \
	"its remote copy has been taken over, so this is no longer the primary; stop the "         \
	"application here, and see pmraid-takeover(1) to fail back"

#define MAX_SPARES 8
#define MAX_LOST_RANGES 1024

struct description {
	struct pmraid_info info;
	struct pmraid_zone_info zones[PMRAID_MAX_MEMBERS];
	struct pmraid_member_info members[PMRAID_MAX_MEMBERS];
	struct pmraid_member_info spares[MAX_SPARES];
	struct pmraid_progress progress; /* idle unless the volume is live */
	struct {
		uint64_t offset, len;
	} lost[MAX_LOST_RANGES];
	unsigned lost_count;
	bool planned; /* by a dry run: it has no UUID yet */
};

/* A snapshot to free, which outlives the handle. Complains and returns NULL on failure. */
struct description *describe(struct pmraid *vol);
/* describe() without the complaint. */
struct description *describe_quietly(struct pmraid *vol);

/* A mask of the slots whose member is in @state. */
uint64_t description_slots_in(const struct description *volume, enum pmraid_member_state state);
/* A mask of the slots that a member is joining, whether or not the old one works. */
uint64_t description_rebuilding_slots(const struct description *volume);
/* A mask of the slots with no active member. The volume's state alone does not tell. */
uint64_t description_inactive_slots(const struct description *volume);
/* The exit status that judges the volume. */
int description_status(const struct description *volume);
/* The member of a slot, or the spare; NULL if there is none. */
const struct pmraid_member_info *description_find(const struct description *volume,
						  const char *member_uuid);

/* The zone that holds @offset, which is within the volume. */
const struct pmraid_zone_info *description_zone_at(const struct description *volume,
						   uint64_t offset);

/* How many checksum errors a member has had since the volume was as in @before. */
uint64_t description_new_checksum_errors(const struct description *before,
					 const struct pmraid_member_info *member);

void description_print(const struct description *volume);
struct json_object *description_json(const struct description *volume);

/* Parts of the text and JSON reports, for commands that need only these. */
void description_print_spares(const struct description *volume);
void description_add_spares(struct json_object *object, const struct description *volume);
/* NULL, which is null in JSON, if no work is running. */
struct json_object *description_progress_json(const struct description *volume);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* The words for the library's enumerations. The parsers fit struct cli_option. */
#ifndef CLI_NAMES_H
#define CLI_NAMES_H

#include <libpmraid.h>
#include <stdbool.h>

#define LEVEL_CHOICES "0, linear, 1, 4, 5, 6 or 10"
#define PLACEMENT_CHOICES "as-given, per-node or across-nodes"

bool parse_level(const char *option, const char *text, void *target);
bool parse_placement(const char *option, const char *text, void *target);
bool parse_string(const char *option, const char *text, void *target);
bool parse_slot(const char *option, const char *text, void *target);

/* How many members of each row hold parity. */
unsigned level_parities(enum pmraid_level level);

/* Each is NULL for a value that is unknown. */
const char *level_name(enum pmraid_level level);
const char *level_meaning(enum pmraid_level level);
const char *placement_name(enum pmraid_placement placement);
const char *state_name(enum pmraid_state state);
const char *member_state_name(enum pmraid_member_state state);
const char *persistence_name(enum pmraid_persistence persistence);
const char *activity_name(enum pmraid_activity activity);
const char *event_name(enum pmraid_event_type type);

#endif

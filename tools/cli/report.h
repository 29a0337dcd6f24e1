/* SPDX-License-Identifier: BSD-3-Clause */
/* The pieces of a report on standard output, as text or as JSON. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include <json.h>
#include <libpmraid.h>
#include <stdbool.h>
#include <stdint.h>

/* One aligned "Label  value" line. */
__attribute__((format(printf, 2, 3))) void report_field(const char *label, const char *format, ...);

/* Flushes standard output. Complains and returns false if any of it was lost. */
bool report_flush(void);

const char *or_unknown(const char *word);

/* Fills and returns @text, in ISO 8601 and UTC; NULL for 0, or a time out of range. */
const char *format_time(char *text, size_t size, uint64_t seconds);

/* What a volume and each of its members both record. */
struct identity {
	const char *name, *uuid;
	enum pmraid_level level;
	enum pmraid_placement placement;
	uint64_t size_bytes, chunk_bytes, page_bytes, checksum_bytes, created;
};

void report_identity(const struct identity *identity);
void report_add_identity(struct json_object *object, const struct identity *identity);

struct json_object *report_object(void);
struct json_object *report_array(void);
/* These two take over @value. */
void report_add(struct json_object *object, const char *key, struct json_object *value);
void report_append(struct json_object *array, struct json_object *value);
/* A NULL string is added as null. */
void report_add_string(struct json_object *object, const char *key, const char *value);
void report_add_number(struct json_object *object, const char *key, uint64_t value);
/* Adds the number if it is @known, and else null. */
void report_add_known(struct json_object *object, const char *key, uint64_t value, bool known);
void report_add_bool(struct json_object *object, const char *key, bool value);
void report_add_node(struct json_object *object, int node);
/* Adds a mask of slots as an array of numbers. */
void report_add_slots(struct json_object *object, const char *key, uint64_t slots);

/* These print and free @root. */
void report_print_json(struct json_object *root);
void report_print_json_line(struct json_object *root);

struct slots_text {
	char text[8 + 4 * PMRAID_MAX_MEMBERS];
};

/* "slot 1" or "slots 0, 2" */
struct slots_text slots_text(uint64_t slots);

#endif

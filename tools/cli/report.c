/* SPDX-License-Identifier: BSD-3-Clause */
#include "report.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "message.h"
#include "names.h"
#include "size.h"
#include "text.h"

void report_field(const char *label, const char *format, ...)
{
	char value[2 * PMRAID_PATH_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(value, sizeof(value), format, args);
	va_end(args);
	printf("%-13s", label);
	text_print(stdout, value, strlen(value));
	putchar('\n');
}

bool report_flush(void)
{
	int error = fflush(stdout) ? errno : EIO;

	if (!ferror(stdout))
		return true;
	complain_output(error);
	return false;
}

const char *or_unknown(const char *word)
{
	return word ? word : "unknown";
}

const char *format_time(char *text, size_t size, uint64_t seconds)
{
	time_t when = (time_t)seconds;
	struct tm utc;

	if (!seconds || !gmtime_r(&when, &utc) || !strftime(text, size, "%Y-%m-%dT%H:%M:%SZ", &utc))
		return NULL;
	return text;
}

void report_identity(const struct identity *identity)
{
	char created[64];

	if (identity->name[0])
		report_field("Name", "%s", identity->name);
	if (identity->uuid)
		report_field("UUID", "%s", identity->uuid);
	if (format_time(created, sizeof(created), identity->created))
		report_field("Created", "%s", created);
	report_field("Level", "%s (%s)", or_unknown(level_name(identity->level)),
		     or_unknown(level_meaning(identity->level)));
	if (identity->placement != PMRAID_PLACE_AS_GIVEN)
		report_field("Placement", "%s", or_unknown(placement_name(identity->placement)));
	if (identity->chunk_bytes)
		report_field("Chunk", "%s", size_short(identity->chunk_bytes).text);
	if (identity->page_bytes)
		report_field("Page size", "%s", size_short(identity->page_bytes).text);
	if (identity->checksum_bytes)
		report_field("Checksums", "yes, in a table of up to %s on each member",
			     size_short(identity->checksum_bytes).text);
	report_field("Capacity", "%s", size_exact(identity->size_bytes).text);
}

void report_add_identity(struct json_object *object, const struct identity *identity)
{
	char created[64];

	report_add_string(object, "name", identity->name);
	report_add_string(object, "uuid", identity->uuid);
	report_add_string(object, "created",
			  format_time(created, sizeof(created), identity->created));
	report_add_string(object, "level", level_name(identity->level));
	report_add_string(object, "placement", placement_name(identity->placement));
	report_add_number(object, "chunk_bytes", identity->chunk_bytes);
	report_add_number(object, "page_bytes", identity->page_bytes);
	report_add_number(object, "checksum_bytes", identity->checksum_bytes);
	report_add_number(object, "size_bytes", identity->size_bytes);
}

struct json_object *report_object(void)
{
	return must_have(json_object_new_object());
}

struct json_object *report_array(void)
{
	return must_have(json_object_new_array());
}

void report_add(struct json_object *object, const char *key, struct json_object *value)
{
	must_have(json_object_object_add(object, key, value) ? NULL : object);
}

void report_append(struct json_object *array, struct json_object *value)
{
	must_have(json_object_array_add(array, value) ? NULL : array);
}

void report_add_string(struct json_object *object, const char *key, const char *value)
{
	char *valid = value ? text_to_utf8(value) : NULL;

	report_add(object, key, valid ? must_have(json_object_new_string(valid)) : NULL);
	free(valid);
}

void report_add_number(struct json_object *object, const char *key, uint64_t value)
{
	report_add(object, key, must_have(json_object_new_uint64(value)));
}

void report_add_known(struct json_object *object, const char *key, uint64_t value, bool known)
{
	report_add(object, key, known ? must_have(json_object_new_uint64(value)) : NULL);
}

void report_add_bool(struct json_object *object, const char *key, bool value)
{
	report_add(object, key, must_have(json_object_new_boolean(value)));
}

void report_add_node(struct json_object *object, int node)
{
	report_add(object, "node", must_have(json_object_new_int(node)));
}

void report_add_slots(struct json_object *object, const char *key, uint64_t slots)
{
	struct json_object *array = report_array();

	for (; slots; slots &= slots - 1)
		report_append(array, must_have(json_object_new_int(__builtin_ctzll(slots))));
	report_add(object, key, array);
}

static void print_json(struct json_object *root, int layout)
{
	const int style = layout | JSON_C_TO_STRING_NOSLASHESCAPE;
	const char *text = must_have((void *)json_object_to_json_string_ext(root, style));

	/* json-c leaves DEL and the C1 controls raw, and a terminal would obey them. */
	for (; *text; text++) {
		if (*text == '\n' || !text_is_control(text)) {
			putchar(*text);
			continue;
		}
		text += *text == '\xc2';
		printf("\\u%04x", (unsigned char)*text);
	}
	putchar('\n');
	json_object_put(root);
}

void report_print_json(struct json_object *root)
{
	print_json(root, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
}

void report_print_json_line(struct json_object *root)
{
	print_json(root, JSON_C_TO_STRING_PLAIN);
}

struct slots_text slots_text(uint64_t slots)
{
	struct slots_text out = { "" };
	const char *lead = slots & (slots - 1) ? "slots " : "slot ";

	for (; slots; slots &= slots - 1) {
		size_t len = strlen(out.text);

		snprintf(out.text + len, sizeof(out.text) - len, "%s%d", len ? ", " : lead,
			 __builtin_ctzll(slots));
	}
	return out;
}

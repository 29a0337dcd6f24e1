/* SPDX-License-Identifier: BSD-3-Clause */
#include "table.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define LINE_BYTES 1024
#define WILDCARD " ... "
#define PLAIN_ONLY "` on 0 and linear"

struct row {
	unsigned count;
	char *cells[MOST_FEATURES + 2];
};

/* Cuts a line of a Markdown table into its cells, less their padding and backquotes. */
static struct row split(char *line)
{
	struct row row = { 0 };

	for (char *cell = line + 1, *end; *line == '|' && (end = strchr(cell, '|'));
	     cell = end + 1) {
		char *last = end;

		while (*cell == ' ' || *cell == '`')
			cell++;
		while (last > cell && (last[-1] == ' ' || last[-1] == '`'))
			last--;
		*last = 0;
		assert_true(row.count < COUNT_OF(row.cells));
		row.cells[row.count++] = cell;
	}
	return row;
}

static unsigned feature_named(const char *label)
{
	for (unsigned i = 0; i < feature_count; i++)
		if (!strcmp(features[i]->label, label))
			return i;
	fail_test("the table has a feature \"%s\", which nothing tries", label);
}

static int note_number(const char *text)
{
	char *end;
	long number = strtol(text, &end, 10);

	if (*end || number < 1 || number >= MOST_NOTES)
		fail_test("\"%s\" is neither + nor the number of a note", text);
	return (int)number;
}

/* A row is a feature's name, its label and the cells. */
static void take_cells(struct table *table, const struct row *row, const unsigned columns[])
{
	int *cells = table->cells[feature_named(row->cells[1])];

	for (unsigned i = 2; i < row->count; i++) {
		const char *text = row->cells[i];

		if (!*text)
			continue;
		if (cells[columns[i]])
			fail_test("the row %s has a cell twice", row->cells[1]);
		cells[columns[i]] = strcmp(text, "+") ? note_number(text) : CELL_WORKS;
	}
}

static void take_note(struct table *table, const struct row *row)
{
	struct note *note = &table->notes[note_number(row->cells[0])];

	if (*note->code.text || !*row->cells[1] || !*row->cells[2] || !*row->cells[3])
		fail_test("note %s is there twice, or lacks its error, cause or remedy",
			  row->cells[0]);
	note->code = format_text("%.*s", (int)strcspn(row->cells[1], "`"), row->cells[1]);
	note->levels = strstr(row->cells[1], PLAIN_ONLY) ? PLAIN_LEVELS : ALL_LEVELS;
	note->cause = format_text("%s", row->cells[2]);
	note->remedy = format_text("%s", row->cells[3]);
}

static void check_complete(struct table *table)
{
	for (unsigned first = 0; first < feature_count; first++) {
		for (unsigned second = 0; second < feature_count; second++) {
			int cell = table->cells[first][second];

			if ((cell != CELL_BLANK) != can_follow(features[first], features[second]))
				fail_test("the cell %s-%s is %s", features[first]->label,
					  features[second]->label,
					  cell ? "never tried" : "missing");
			if (cell > 0)
				table->notes[cell].is_used = true;
		}
	}
	for (unsigned i = 0; i < MOST_NOTES; i++)
		if (table->notes[i].is_used != !!*table->notes[i].code.text)
			fail_test("note %u is %s", i,
				  table->notes[i].is_used ? "missing" : "in no cell");
}

void table_read(struct table *table, const char *path)
{
	unsigned columns[MOST_FEATURES + 2] = { 0 }, width = 0;
	FILE *file = fopen(path, "re");
	char line[LINE_BYTES];

	assert_non_null(file);
	while (fgets(line, sizeof(line), file)) {
		struct row row = split(line);

		if (row.count < 4 || *row.cells[0] == '-')
			continue;
		if (!strcmp(row.cells[0], "first")) {
			for (width = 2; width < row.count; width++)
				columns[width] = feature_named(row.cells[width]);
		} else if (row.count == width) {
			take_cells(table, &row, columns);
		} else if (row.count == 4 && isdigit((unsigned char)*row.cells[0])) {
			take_note(table, &row);
		}
	}
	(void)fclose(file);
	check_complete(table);
}

static bool has_words(const char *message, const struct path *words)
{
	for (const char *part = words->text; message && *part;) {
		const char *gap = strstr(part, WILDCARD);
		size_t len = gap ? (size_t)(gap - part) : strlen(part);

		message = memmem(message, strlen(message), part, len);
		part += len + (gap ? strlen(WILDCARD) : 0);
	}
	return message != NULL;
}

void table_judge(const struct table *table, int cell, const struct trial *trial)
{
	const struct refusal *refusal = &trial->refusal;
	const struct note *note;

	if (cell != CELL_WORKS && !(table->notes[cell].levels & 1U << trial->fix->shape.level))
		cell = CELL_WORKS;
	if (cell == CELL_WORKS && *refusal->code)
		fail_test("the table says that it works, but it gives %s: %s", refusal->code,
			  refusal->message);
	if (cell == CELL_WORKS)
		return;
	note = &table->notes[cell];
	if (!*refusal->code)
		fail_test("the table has note %d, but it works", cell);
	if (strcmp(refusal->code, note->code.text) || !has_words(refusal->message, &note->cause) ||
	    !has_words(refusal->message, &note->remedy))
		fail_test("the table has note %d, but it gives %s: %s", cell, refusal->code,
			  refusal->message);
}

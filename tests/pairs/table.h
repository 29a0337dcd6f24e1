/* SPDX-License-Identifier: BSD-3-Clause */
/* The table of doc/combinations.md, and its notes. */
#ifndef PAIRS_TABLE_H
#define PAIRS_TABLE_H

#include "trial.h"

#define MOST_FEATURES 40
#define MOST_NOTES 100

/* A cell is one of these, or the number of a note. */
enum {
	CELL_BLANK = 0,
	CELL_WORKS = -1
};

/* The cause and the remedy are words of the message, in which "..." stands for any others. */
struct note {
	struct path code, cause, remedy;
	unsigned levels; /* on any other, the pair works */
	bool is_used;
};

struct table {
	int cells[MOST_FEATURES][MOST_FEATURES]; /* by their places in features[] */
	struct note notes[MOST_NOTES];
};

/*
 * Fails the test unless there is a cell wherever one feature can follow another and nowhere else,
 * and the cells name all the notes and no others.
 */
void table_read(struct table *table, const char *path);

/* Fails the test unless the cell says what has happened. */
void table_judge(const struct table *table, int cell, const struct trial *trial);

#endif

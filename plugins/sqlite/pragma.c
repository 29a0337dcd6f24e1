/* SPDX-License-Identifier: BSD-3-Clause */
#include "pragma.h"

#include <stdlib.h>

/* NOLINTNEXTLINE(readability-non-const-parameter): it is sqlite3_exec()'s callback */
static int keep_number(void *arg, int count, char **values, char **names)
{
	(void)names;
	*(long *)arg = count && values[0] ? strtol(values[0], NULL, 10) : 0;
	return 0;
}

/*
 * Has SQLite take a lock, as its busy handler says, and read the header that was withheld. That is
 * always the main database's, since ATTACH has read it already.
 */
static int read_header(struct file *file, bool *resized)
{
	long guessed = 0, real = 0;
	int rc;

	file->header_withheld = false; /* as these pragmas come here too */
	rc = sqlite3_exec(*file->db, "PRAGMA main.page_size", keep_number, &guessed, NULL);
	if (!rc)
		rc = sqlite3_exec(*file->db, "PRAGMA main.schema_version; PRAGMA main.page_size",
				  keep_number, &real, NULL);
	file->header_withheld = rc != SQLITE_OK;
	*resized = real != guessed;
	return rc;
}

static bool is_pragma(char **words, const char *name)
{
	return !sqlite3_stricmp(words[1], name);
}

int pragma_answer(struct file *file, char **words)
{
	bool is_status = is_pragma(words, "pmraid_status");
	bool is_count = is_pragma(words, "page_count"), resized = false;
	int rc = SQLITE_OK;

	/* SQLite would give its guess at the page size, with no lock. */
	if (file->header_withheld && file->db &&
	    (is_status || is_count || (is_pragma(words, "page_size") && !words[2])))
		rc = read_header(file, &resized);
	/* sqlite3_serialize() has taken the guess by now, and would cut the pages to that size. */
	if (!rc && is_count && resized)
		rc = failure(SQLITE_BUSY, "the volume was busy when this connection was opened, "
					  "so its page size was not known; try again");
	if (!rc && is_status)
		rc = file_take_volume(file);
	if (rc) {
		words[0] = sqlite3_mprintf("%s", sqlite3_errstr(rc));
		return rc;
	}
	if (!is_status)
		return SQLITE_NOTFOUND;
	words[0] = store_describe(&file->shared->store);
	return words[0] ? SQLITE_OK : SQLITE_NOMEM;
}

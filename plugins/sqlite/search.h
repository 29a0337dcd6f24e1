/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Finding a journal or WAL whose top is not recorded, as in headers of versions 1 and 2.
 *
 * Its writer took the top that the volume had at the open. A volume never shrinks, so no VFS had
 * stored anything higher, and space that came later reads as zeros. The file starts with a magic
 * number, at the start of the segment just under that top. So it is the highest segment that does
 * not start with zeros. Older journals, and pages that look like one, all lie lower.
 *
 * An old image that is restored onto a larger volume in use breaks that rule. So this VFS marks the
 * first byte of what it stores, and the search never takes such a file for the one that it wants.
 */
#ifndef SQLITE_SEARCH_H
#define SQLITE_SEARCH_H

#include <libpmraid.h>
#include <stdbool.h>

/*
 * `top` comes as the volume's, and is lowered to the file's, but not below `lowest`, where the file
 * would overlap the database. Return: an SQLite code.
 */
int search_top(struct pmraid *vol, bool is_wal, uint64_t lowest, uint64_t *top);

/* These change the first byte of a journal or WAL, on its way to the volume and back. */
void search_mark(char *first, bool is_wal);
void search_unmark(char *first, bool is_wal);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
#include "search.h"

#include <endian.h>
#include <stddef.h>

#include "failure.h"
#include "layout.h"

/* The first 8 bytes of each, from SQLite's file format. One bit of a WAL's gives its byte order. */
#define JOURNAL_MAGIC UINT64_C(0xd9d505f920a163d7)
#define WAL_MAGIC UINT64_C(0x377f0682002de218)
#define WAL_ORDER_BIT (UINT64_C(1) << 32)

#define MARK 'P'
#define PROBES 64

static char first_of_magic(bool is_wal)
{
	return (char)((is_wal ? WAL_MAGIC : JOURNAL_MAGIC) >> 56);
}

void search_mark(char *first, bool is_wal)
{
	if (*first == first_of_magic(is_wal))
		*first = MARK;
}

void search_unmark(char *first, bool is_wal)
{
	if (*first == MARK)
		*first = first_of_magic(is_wal);
}

static bool is_magic(uint64_t word, bool is_wal)
{
	return is_wal ? (word & ~WAL_ORDER_BIT) == WAL_MAGIC : word == JOURNAL_MAGIC;
}

static bool is_marked(uint64_t word, bool is_wal)
{
	return is_magic(word ^ (uint64_t)(MARK ^ (unsigned char)first_of_magic(is_wal)) << 56,
			is_wal);
}

/* Lowers `top` until the segment under it starts with a `word` other than 0; else that is 0. */
static int skip_zeros(struct pmraid *vol, uint64_t lowest, uint64_t *top, uint64_t *word)
{
	struct pmraid_read_iov probes[PROBES];
	uint64_t words[PROBES];

	*word = 0;
	while (*top >= lowest) {
		uint64_t left = (*top - lowest) / SEGMENT_BYTES + 1;
		size_t count = left < PROBES ? (size_t)left : PROBES;
		bool all_read;

		for (size_t i = 0; i < count; i++)
			probes[i] = (struct pmraid_read_iov){ *top - (i + 1) * SEGMENT_BYTES,
							      &words[i], sizeof(words[i]) };
		all_read = !pmraid_readv(vol, probes, count);
		for (size_t i = 0; i < count; i++, *top -= SEGMENT_BYTES) {
			/* A lost range below the file's start is no reason to fail. */
			if (!all_read &&
			    pmraid_read(vol, probes[i].buf, probes[i].len, probes[i].offset))
				return library_failure(SQLITE_IOERR_READ);
			*word = be64toh(words[i]);
			if (*word)
				return SQLITE_OK;
		}
	}
	return SQLITE_OK;
}

static int refuse(bool is_wal)
{
	return failure(
		SQLITE_CORRUPT,
		"an older VFS left a %s without saying where, and the last data on the volume "
		"is not its start; restore the volume's bytes onto a new volume. To give up %s "
		"instead, write 16 zeros at offset %zu with 'pmraid write'",
		is_wal ? "WAL" : "journal",
		is_wal ? "the commits in it" : "its rollback, which may corrupt the database,",
		offsetof(struct header, lengths[FILE_JOURNAL]));
}

int search_top(struct pmraid *vol, bool is_wal, uint64_t lowest, uint64_t *top)
{
	uint64_t at = *top, word;
	int rc = skip_zeros(vol, lowest, &at, &word);

	if (rc)
		return rc;
	if (is_magic(word, is_wal)) {
		*top = at;
		return SQLITE_OK;
	}
	if (at != *top || is_marked(word, is_wal))
		return refuse(is_wal);
	/* SQLite passes over garbage at the volume's own top, unless the file could be elsewhere.
	 */
	while (!rc && word && !is_magic(word, is_wal)) {
		at -= SEGMENT_BYTES;
		rc = skip_zeros(vol, lowest, &at, &word);
	}
	return !rc && word ? refuse(is_wal) : rc;
}

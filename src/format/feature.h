/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Feature bits, which let the format grow without a new version. See doc/format.md.
 *
 * A library may ignore a compatible feature that it does not know, but must refuse an incompatible
 * one. So that it can say which, a superblock ends with the names of its incompatible features.
 */
#ifndef FORMAT_FEATURE_H
#define FORMAT_FEATURE_H

#include <stddef.h>
#include <stdint.h>

/* The superblock's two feature words. */
struct features {
	uint64_t compatible, incompatible;
};

enum feature_kind {
	FEATURE_COMPATIBLE,
	FEATURE_INCOMPATIBLE
};

/* The bits of the incompatible word. */
enum {
	FEATURE_PAGE_STRIPS,
	FEATURE_CHECKSUMS,
	FEATURE_MIRROR_MAPS /* only on media: a struct state has its map records instead */
};

/* The bits of the compatible word. */
enum {
	FEATURE_FINDINGS
};

#define FEATURE_NAME_BYTES 31

struct feature {
	const char *name; /* up to FEATURE_NAME_BYTES of printable ASCII, without spaces */
	enum feature_kind kind;
	unsigned bit; /* in the word of its kind */
};

/* Every feature that this library knows, and then a row with no name. */
extern const struct feature feature_table[];

/* The bits of feature_table[]. */
struct features features_known(void);

/* The size of the name table that goes with an incompatible word. */
size_t feature_names_bytes(uint64_t incompatible);

/* Writes the name table over feature_names_bytes() of zeros. */
void feature_names_encode(char *names, uint64_t incompatible);

/*
 * Lists the unknown features of an incompatible word for a message, as in "feature page-strips" or
 * "features checksums and bit 7". `names` is the word's name table, which is not trusted, or NULL.
 */
#define FEATURE_LIST_BYTES 160
void features_list_unknown(uint64_t incompatible, const char *names, char list[FEATURE_LIST_BYTES]);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* The features, in the table's order, and which of them can follow which. */
#include "trial.h"

static const struct feature plain = { "0", KIND_LEVEL, .levels = PLAIN_LEVELS };
static const struct feature mirror = { "1", KIND_LEVEL, .levels = LEVEL(1) };
static const struct feature mirrors = { "10", KIND_LEVEL, .levels = LEVEL(10) };
static const struct feature parity = { "5", KIND_LEVEL, .levels = LEVEL(4) | LEVEL(5) };
static const struct feature two_parities = { "6", KIND_LEVEL, .levels = LEVEL(6) };

/* volume_make() gives a volume these. */
const struct feature page_strips = { "PS", KIND_LAYOUT, .levels = PARITY_LEVELS };
const struct feature checksums = { "Ck", KIND_LAYOUT, .levels = REDUNDANT_LEVELS };
const struct feature nbd_copy = { "Nb", KIND_LAYOUT, .levels = MIRROR_LEVELS };
const struct feature rdma_copy = { "Rd", KIND_LAYOUT, .levels = MIRROR_LEVELS };
const struct feature empty_slot = { "Em", KIND_LAYOUT, .levels = REDUNDANT_LEVELS };
const struct feature zones = { "Zo", KIND_LAYOUT, .levels = ALL_LEVELS };

const struct feature *const features[] = {
	&plain,		&mirror,	  &mirrors,	      &parity,	      &two_parities,
	&page_strips,	&checksums,	  &nbd_copy,	      &rdma_copy,     &empty_slot,
	&zones,		&readonly_handle, &threadless_handle, &sqlite_engine, &rocksdb_engine,
	&nbdkit_engine, &atomic_writes,	  &failure,	      &spare,	      &replacement,
	&attachment,	&scrub,		  &lengthening,	      &new_zone,      &backup,
	&readonly_map,	&writable_map,	  &detachment,	      &renaming,      &rescue,
	&takeover,
};
const unsigned feature_count = COUNT_OF(features);

bool has(const struct trial *trial, const struct feature *feature)
{
	return trial->first == feature || trial->second == feature;
}

bool is_built(const struct feature *feature)
{
	if (feature == &nbd_copy)
		return &nbd_transport != NULL;
	if (feature == &rdma_copy || feature == &takeover)
		return &rdma_transport != NULL;
	return feature->kind != KIND_HOLDER || feature->holder;
}

static unsigned place_of(const struct feature *feature)
{
	unsigned place = 0;

	while (features[place] != feature)
		place++;
	return place;
}

static bool goes_on(const struct feature *feature)
{
	return feature->kind == KIND_LASTING || feature->kind == KIND_PASSING;
}

bool can_follow(const struct feature *first, const struct feature *second)
{
	if (first == second || second->kind == KIND_LEVEL)
		return false;
	if (place_of(first) < place_of(second))
		return true;
	if (second->kind == KIND_HOLDER)
		return first->kind == KIND_HOLDER || first->kind == KIND_LASTING;
	return goes_on(first) && goes_on(second);
}

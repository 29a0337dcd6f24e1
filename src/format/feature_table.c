/* SPDX-License-Identifier: BSD-3-Clause */
/* The features that this library knows. The table is alone here so that a test can link another. */
#include "format/feature.h"

const struct feature feature_table[] = {
	{ "page-strips", FEATURE_INCOMPATIBLE, FEATURE_PAGE_STRIPS },
	{ "checksums", FEATURE_INCOMPATIBLE, FEATURE_CHECKSUMS },
	{ "mirror-maps", FEATURE_INCOMPATIBLE, FEATURE_MIRROR_MAPS },
	{ "findings", FEATURE_COMPATIBLE, FEATURE_FINDINGS },
	{ .name = NULL },
};

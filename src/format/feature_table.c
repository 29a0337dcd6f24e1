/* SPDX-License-Identifier: BSD-3-Clause */
/* The features that this library knows. The table is alone here so that a test can link another. */
#include "format/feature.h"

/* A feature is one row, such as { "page-strips", FEATURE_INCOMPATIBLE, 0 }. */
const struct feature feature_table[] = {
	{ .name = NULL },
};

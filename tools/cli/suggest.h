/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds the word that a typo was meant to be. */
#ifndef CLI_SUGGEST_H
#define CLI_SUGGEST_H

struct suggestion {
	const char *typed;
	const char *best; /* NULL while no candidate is close */
	unsigned distance;
};

void suggest_consider(struct suggestion *suggestion, const char *candidate);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* The parts of URIs that every scheme has. */
#ifndef BASE_URI_H
#define BASE_URI_H

/* Replaces each %XX in place. Return: `text`. */
char *percent_decode(char *text);

#endif

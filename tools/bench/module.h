/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds the plugins that belong to this program, in its build or where it is installed. */
#ifndef BENCH_MODULE_H
#define BENCH_MODULE_H

/* The directory that should hold the module of @plugin, such as "sqlite". Give it to free(). */
char *module_dir(const char *plugin);

#endif

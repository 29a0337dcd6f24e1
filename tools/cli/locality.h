/* SPDX-License-Identifier: BSD-3-Clause */
/* The part of a volume's report that says where its bytes are, and where accesses went. */
#ifndef CLI_LOCALITY_H
#define CLI_LOCALITY_H

#include "describe.h"

/* Fields: the slots on each node, and the local shares. Nothing if no member has a node. */
void locality_print_nodes(const struct description *volume);
/* These print tables: of zones if there are several, and of traffic if the volume is live. */
void locality_print_zones(const struct description *volume);
void locality_print_traffic(const struct description *volume);

void locality_add_nodes(struct json_object *object, const struct description *volume);
void locality_add_shares(struct json_object *object, const struct pmraid_info *info);
/* Adds the traffic counters, which are null unless @counted. */
void locality_add_traffic(struct json_object *object, const struct pmraid_member_info *member,
			  bool counted);

#endif

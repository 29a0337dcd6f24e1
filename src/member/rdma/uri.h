/* SPDX-License-Identifier: BSD-3-Clause */
/* rdma://ADDRESS:PORT?key-file=FILE[&method=METHOD][&initiator=NAME] */
#ifndef MEMBER_RDMA_URI_H
#define MEMBER_RDMA_URI_H

#include <libpmraid.h>

#include "fabric/address.h"
#include "format/reservation.h"

struct rdma_uri {
	struct address address;
	char key_file[PMRAID_PATH_BYTES];
	char initiator[INITIATOR_BYTES];
	bool appliance;
};

/* Return: 0, or -EINVAL if any part is missing, or would be ignored. */
int rdma_uri_parse(const char *text, struct rdma_uri *uri);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* Mending a map after an access to it has faulted, at an address that Linux gave exactly. */
#ifndef MAP_FAULT_H
#define MAP_FAULT_H

#include "volume/volume.h"

/* For the SIGBUS handler. Return: whether the address is in a map, and can be tried again. */
bool map_mend_fault(struct pmraid *vol, const void *address);

#endif

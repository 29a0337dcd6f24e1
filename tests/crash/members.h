/* SPDX-License-Identifier: BSD-3-Clause */
/* The simulator's table of backends, and the one for mapped members on the recorder's devices. */
#ifndef CRASH_MEMBERS_H
#define CRASH_MEMBERS_H

#include <stdbool.h>
#include <stdint.h>

struct member;
struct pmraid;

/* What the library takes this host to be called: the initiator "other", as device 1 knows it. */
#define HOST_NAME "other1"

/* "0" to "7" for the files, and "nbd://0" and so on for their exports. */
const char *device_name(unsigned device, bool by_uri);
unsigned device_of(const char *name);

/* The holder or joiner that is on a device; NULL if the volume has none there. */
struct member *member_on(const struct pmraid *vol, unsigned device);

/* Devices in `existing` can be opened; the others have to be made first. Also seeds the UUIDs. */
void members_reset(uint64_t existing, uint64_t device_bytes, uint64_t seed);

/* Sets the size of the local devices that are opened from now on. */
void members_resize(uint64_t device_bytes);

/* The local member that was last opened on a device; NULL once that is closed. */
struct member *member_last_opened(unsigned device);

/* Sets the page size of the volumes that are opened from now on, until members_reset(). */
void members_use_pages(uint64_t bytes);

/* Makes a block one that the device lists as bad, until it is cleared. One place at a time. */
void member_poison(unsigned device, uint64_t offset);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* The list of the volume's bytes that have no copy left. It changes under the row's lock. */
#ifndef VOLUME_LOST_H
#define VOLUME_LOST_H

#include "volume/volume.h"

/* The first lost byte in a range; UINT64_MAX if there is none. */
uint64_t lost_first(struct pmraid *vol, uint64_t offset, uint64_t len);

/* Records the loss of one block of the data in these positions. */
int lost_record(struct pmraid *vol, const struct group *group, uint64_t positions, uint64_t offset);

/* Records that a range has been written, if any of it was lost. */
int lost_forget(struct pmraid *vol, uint64_t offset, uint64_t len);

/* Refuses a batch that might split more lost ranges than the list has room for. */
int lost_check_room(struct pmraid *vol, const struct pmraid_iov *extents, size_t count);

/* Keeps I/O on the careful path while the state lists anything. Needs `membership`. */
void lost_publish(struct pmraid *vol);

#endif

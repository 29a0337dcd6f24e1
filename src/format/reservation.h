/* SPDX-License-Identifier: BSD-3-Clause */
/* A reservation: which initiator may write to a member over RDMA. */
#ifndef FORMAT_RESERVATION_H
#define FORMAT_RESERVATION_H

#include <stdbool.h>
#include <stdint.h>

#include "base/bits.h"

/* There are two copies, each at the start of a block of its own. */
#define RESERVATION_OFFSET (204 * KIB)
#define RESERVATION_SPACING (4 * KIB)
#define RESERVATION_END (RESERVATION_OFFSET + 2 * RESERVATION_SPACING)
#define RESERVATION_BYTES 256
#define RESERVATION_CRC_OFFSET 8

#define INITIATOR_BYTES 64

/* The time between two takeovers. */
struct tenure {
	uint64_t id;	     /* arbitrary, and kept until the member is wiped; 0 if unknown */
	uint64_t generation; /* each takeover raises it */
};

struct reservation {
	struct tenure tenure;
	char initiator[INITIATOR_BYTES];
};

/* Whether this is 1 to 63 letters, digits, dots, hyphens and underscores, and then a NUL. */
bool initiator_is_valid(const char name[INITIATOR_BYTES]);

void reservation_encode(char bytes[RESERVATION_BYTES], const struct reservation *reservation);

/* Return: false if the bytes are not a whole reservation. */
bool reservation_decode(const char bytes[RESERVATION_BYTES], struct reservation *reservation);

#endif

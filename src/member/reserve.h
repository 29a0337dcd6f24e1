/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeping a reservation on a mapped member. */
#ifndef MEMBER_RESERVE_H
#define MEMBER_RESERVE_H

#include "member/member.h"

/* This host's name, as an initiator's. Return: 0 or -EINVAL. */
int initiator_of_host(char name[INITIATOR_BYTES]);

/* Without a whole copy, it gives generation 0, and an empty initiator. */
void reservation_load(struct member *member, struct reservation *reservation);

/* Makes both copies say this, durably. Return: false if the member is dead. */
bool reservation_store(struct member *member, const struct reservation *reservation);

/*
 * Starts a new generation, for `initiator`, in `reservation` and on the member.
 * Return: 0; -ENODATA, with nothing changed, if the member is no volume's; -EIO.
 */
int reservation_take_over(struct member *member, struct reservation *reservation,
			  const char initiator[INITIATOR_BYTES]);

#endif

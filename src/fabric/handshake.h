/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * How the two ends prove that they have the key. It all travels as the connection manager's private
 * data, so a caller without the key never gets a queue pair, and has no memory registered for it.
 *
 *   initiator                                  target
 *   call: its nonce                      ->
 *                                        <-    rejection: a challenge, good for one use
 *   call: both, and its proof            ->
 *                                        <-    acceptance: the target's proof
 */
#ifndef FABRIC_HANDSHAKE_H
#define FABRIC_HANDSHAKE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LEAST_KEY_BYTES 32
#define MOST_KEY_BYTES 1024
#define NONCE_BYTES 16
#define PROOF_BYTES 20

struct key {
	size_t len;
	unsigned char bytes[MOST_KEY_BYTES + 1];
};

/* Return: 0; -EACCES, whatever is wrong with the file; or an error of the process's own. */
int key_load(const char *path, struct key *key);
void key_forget(struct key *key);

enum greeting_kind {
	GREETING_ASK = 1, /* from the initiator */
	GREETING_PROVE,
	GREETING_CHALLENGE, /* from the target */
	GREETING_ACCEPT,
	GREETING_WRONG_KEY,
	GREETING_FULL,
	GREETING_NO_MEMORY,
	GREETING_WRONG_VERSION
};

/* As on the wire. Its size is the most that InfiniBand lets a call carry. */
struct greeting {
	char magic[2];
	uint8_t version;
	uint8_t kind;
	unsigned char nonce[NONCE_BYTES];
	unsigned char challenge[NONCE_BYTES];
	unsigned char proof[PROOF_BYTES];
};

void greeting_init(struct greeting *greeting, enum greeting_kind kind);

/* Return: 0 if it is of this protocol and version; -EPROTO; or -ENOTSUP for another version. */
int greeting_check(const struct greeting *greeting);

/* Return: 0, or -EIO with a message. */
int nonce_make(unsigned char nonce[NONCE_BYTES]);

/* The proof covers all else in the greeting, so its kind tells the two ends' proofs apart. */
int greeting_sign(struct greeting *greeting, const struct key *key);
bool greeting_is_signed(const struct greeting *greeting, const struct key *key);

#endif

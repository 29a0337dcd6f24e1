/* SPDX-License-Identifier: BSD-3-Clause */
#include "fabric/handshake.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/error.h"

#define MAGIC "PR"
#define VERSION 1
#define MAKE_ONE "make one with: (umask 077; head -c 32 /dev/urandom > FILE)"

_Static_assert(sizeof(struct greeting) == 56, "a greeting has no padding");

static int refuse_unreadable(const char *path, int error)
{
	bool passes = error == EMFILE || error == ENFILE || error == ENOMEM;

	return refuse(passes ? -error : -EACCES,
		      "the key file %.768s cannot be read (%s); check its name and its owner", path,
		      error_text(error));
}

static int read_key(int fd, const char *path, struct key *key)
{
	struct stat status;
	ssize_t len;

	if (fstat(fd, &status))
		return refuse_unreadable(path, errno);
	if (!S_ISREG(status.st_mode))
		return refuse(-EACCES, "the key file %.768s is not a regular file; " MAKE_ONE,
			      path);
	if (status.st_mode & (S_IRWXG | S_IRWXO))
		return refuse(
			-EACCES,
			"the key file %.400s is open to other users; run chmod 600 %.400s, and "
			"replace the key if they may have read it",
			path, path);
	len = pread(fd, key->bytes, sizeof(key->bytes), 0);
	if (len < 0)
		return refuse_unreadable(path, errno);
	key->len = (size_t)len;
	if (len >= LEAST_KEY_BYTES && len <= MOST_KEY_BYTES)
		return 0;
	return refuse(-EACCES, "the key file %.768s is too %s: a key has %d to %d bytes; " MAKE_ONE,
		      path, len < LEAST_KEY_BYTES ? "short" : "long", LEAST_KEY_BYTES,
		      MOST_KEY_BYTES);
}

int key_load(const char *path, struct key *key)
{
	int fd = open_above_stdio(path, O_RDONLY);
	int rc;

	if (fd < 0)
		return refuse_unreadable(path, -fd);
	rc = read_key(fd, path, key);
	close(fd);
	if (rc)
		key_forget(key);
	return rc;
}

void key_forget(struct key *key)
{
	explicit_bzero(key, sizeof(*key));
}

void greeting_init(struct greeting *greeting, enum greeting_kind kind)
{
	*greeting = (struct greeting){ .magic = { MAGIC[0], MAGIC[1] },
				       .version = VERSION,
				       .kind = (uint8_t)kind };
}

int greeting_check(const struct greeting *greeting)
{
	if (memcmp(greeting->magic, MAGIC, sizeof(greeting->magic)) != 0)
		return -EPROTO;
	return greeting->version == VERSION ? 0 : -ENOTSUP;
}

int nonce_make(unsigned char nonce[NONCE_BYTES])
{
	if (!getentropy(nonce, NONCE_BYTES))
		return 0;
	return refuse(-EIO, "there are no random numbers (%s); let the process call getrandom()",
		      error_text(errno));
}

static bool make_proof(const struct greeting *greeting, const struct key *key,
		       unsigned char proof[EVP_MAX_MD_SIZE])
{
	return HMAC(EVP_sha256(), key->bytes, (int)key->len, (const unsigned char *)greeting,
		    offsetof(struct greeting, proof), proof, NULL);
}

int greeting_sign(struct greeting *greeting, const struct key *key)
{
	unsigned char proof[EVP_MAX_MD_SIZE];

	if (!make_proof(greeting, key, proof))
		return refuse(-ENOTSUP,
			      "OpenSSL cannot compute HMAC-SHA256; check its configuration");
	memcpy(greeting->proof, proof, PROOF_BYTES);
	return 0;
}

bool greeting_is_signed(const struct greeting *greeting, const struct key *key)
{
	unsigned char proof[EVP_MAX_MD_SIZE];

	return make_proof(greeting, key, proof) &&
	       !CRYPTO_memcmp(proof, greeting->proof, PROOF_BYTES);
}

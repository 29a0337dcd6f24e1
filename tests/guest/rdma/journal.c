/* SPDX-License-Identifier: BSD-3-Clause */
#include "journal.h"

#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define BLOCK_BYTES (BLOCK_WORDS * sizeof(uint64_t))
/* The blocks are spread out, so that a catch-up has some regions to leave out. */
#define STRIDE_BYTES (9 * BLOCK_BYTES)
#define MOST_EXTENTS 8

struct journal *journal_open(const char *path)
{
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	struct journal *journal;

	if (fd < 0 || ftruncate(fd, sizeof(*journal)))
		err(1, "%s", path);
	journal = mmap(NULL, sizeof(*journal), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (journal == MAP_FAILED)
		err(1, "%s", path);
	close(fd);
	for (unsigned i = 0; i < WRITERS; i++)
		if (!journal->shares[i].salt)
			journal->shares[i].salt = (uint64_t)getpid() * WRITERS + i;
	return journal;
}

static uint64_t offset_of(unsigned writer, unsigned block)
{
	return (block * WRITERS + writer) * STRIDE_BYTES;
}

static void fill(uint64_t words[BLOCK_WORDS], const struct share *share, unsigned block,
		 uint32_t version)
{
	struct rng rng = { share->salt << 40 | (uint64_t)block << 32 | version };

	rng_fill(&rng, words, BLOCK_BYTES);
}

static int write_blocks(struct journal *journal, unsigned writer, struct pmraid *vol,
			unsigned first, unsigned count, unsigned flags)
{
	struct share *share = &journal->shares[writer];
	uint64_t words[MOST_EXTENTS][BLOCK_WORDS];
	struct pmraid_iov iov[MOST_EXTENTS];
	int rc;

	share->atomic = flags & PMRAID_WRITE_ATOMIC;
	for (unsigned i = 0, block = first; i < count; i++, block++) {
		share->begun[block] = share->acknowledged[block] + 1;
		fill(words[i], share, block, share->begun[block]);
		iov[i] = (struct pmraid_iov){ offset_of(writer, block), words[i], BLOCK_BYTES };
	}
	rc = count == 1 ? pmraid_write(vol, words, BLOCK_BYTES, iov->offset, flags)
			: pmraid_writev(vol, iov, count, flags);
	for (unsigned block = first; !rc && block < first + count; block++)
		share->acknowledged[block] = share->begun[block];
	return rc;
}

int journal_settle(struct journal *journal, struct pmraid *vol)
{
	int rc = 0;

	for (unsigned writer = 0; writer < WRITERS; writer++) {
		const struct share *share = &journal->shares[writer];

		for (unsigned block = 0; !rc && block < BLOCKS_EACH; block++)
			if (!share->begun[block] ||
			    share->begun[block] != share->acknowledged[block])
				rc = write_blocks(journal, writer, vol, block, 1, 0);
	}
	return rc;
}

int journal_write(struct journal *journal, unsigned writer, struct pmraid *vol, struct rng *rng)
{
	unsigned count = rng_below(rng, 2) ? 1 : 1 + (unsigned)rng_below(rng, MOST_EXTENTS);
	unsigned first = (unsigned)rng_below(rng, BLOCKS_EACH - count + 1);

	return write_blocks(journal, writer, vol, first, count,
			    rng_below(rng, 4) ? 0 : PMRAID_WRITE_ATOMIC);
}

enum age {
	OLD = 1,
	NEW = 2
};

/* Return: for a block that was being written, the ages that its words have; else 0. */
static unsigned check_block(const struct share *share, unsigned writer, unsigned block,
			    struct pmraid *vol)
{
	uint64_t found[BLOCK_WORDS], old[BLOCK_WORDS], new[BLOCK_WORDS];
	unsigned ages = 0;

	if (pmraid_read(vol, found, BLOCK_BYTES, offset_of(writer, block)))
		errx(1, "%s", pmraid_errormsg());
	fill(old, share, block, share->acknowledged[block]);
	fill(new, share, block, share->begun[block]);
	for (unsigned i = 0; i < BLOCK_WORDS; i++) {
		if (found[i] != old[i] && found[i] != new[i])
			errx(1, "block %u of writer %u lacks its acknowledged version %u", block,
			     writer, share->acknowledged[block]);
		ages |= found[i] == old[i] ? OLD : NEW;
	}
	return share->begun[block] == share->acknowledged[block] ? 0 : ages;
}

unsigned journal_check(const struct journal *journal, struct pmraid *vol)
{
	unsigned compared = 0;

	for (unsigned writer = 0; writer < WRITERS; writer++) {
		const struct share *share = &journal->shares[writer];
		unsigned ages = 0;

		for (unsigned block = 0; block < BLOCKS_EACH && share->acknowledged[block];
		     block++) {
			ages |= check_block(share, writer, block, vol);
			compared++;
		}
		if (share->atomic && ages == (OLD | NEW))
			errx(1, "the last atomic write of writer %u is torn", writer);
	}
	return compared;
}

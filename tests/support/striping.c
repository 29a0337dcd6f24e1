/* SPDX-License-Identifier: BSD-3-Clause */
#include "striping.h"

#include <string.h>

#define LINE 64
#define BLOCK 4096

struct striping striping_of(enum pmraid_level level, unsigned members, uint64_t chunk_bytes,
			    uint64_t page_bytes)
{
	struct striping striping = { .members = members,
				     .data_members = members - (level == PMRAID_LEVEL_6 ? 2 : 1),
				     .rotates = level != PMRAID_LEVEL_4,
				     .chunk_bytes = chunk_bytes,
				     .page_bytes = page_bytes,
				     .fragment_bytes = LINE };

	while (striping.fragment_bytes * striping.data_members < page_bytes)
		striping.fragment_bytes += LINE;
	striping.pages_per_row = chunk_bytes / striping.fragment_bytes;
	while (striping.pages_per_row * page_bytes % BLOCK)
		striping.pages_per_row--;
	striping.row_bytes = striping.pages_per_row * page_bytes;
	return striping;
}

unsigned striping_slot(const struct striping *striping, uint64_t row, unsigned chunk)
{
	unsigned members = striping->members;
	unsigned p = members - 1 - (striping->rotates ? (unsigned)(row % members) : 0);

	return (p + members - striping->data_members + chunk) % members;
}

struct striped_byte striping_find(const struct striping *striping, uint64_t offset)
{
	uint64_t fragment = striping->fragment_bytes;
	uint64_t page = offset / striping->page_bytes;
	uint64_t into = offset % striping->page_bytes;
	struct striped_byte byte = { .row = page / striping->pages_per_row,
				     .chunk = (unsigned)(into / fragment),
				     .run = fragment - into % fragment };

	byte.slot = striping_slot(striping, byte.row, byte.chunk);
	byte.at = byte.row * striping->chunk_bytes + page % striping->pages_per_row * fragment +
		  into % fragment;
	if (byte.run > striping->page_bytes - into)
		byte.run = striping->page_bytes - into;
	return byte;
}

int64_t striping_offset(const struct striping *striping, unsigned chunk, uint64_t at)
{
	uint64_t column = at % striping->chunk_bytes;
	uint64_t strip = column / striping->fragment_bytes;
	uint64_t into = chunk * striping->fragment_bytes + column % striping->fragment_bytes;

	if (strip >= striping->pages_per_row || into >= striping->page_bytes)
		return -1;
	return (int64_t)(at / striping->chunk_bytes * striping->row_bytes +
			 strip * striping->page_bytes + into);
}

void striping_set_parity(const struct striping *striping, uint8_t *bytes)
{
	size_t len = striping->chunk_bytes;
	uint8_t *p = bytes + striping->data_members * len;
	size_t parities = striping->members - striping->data_members;

	memset(p, 0, parities * len);
	for (size_t chunk = striping->data_members; chunk--;) {
		const uint8_t *data = bytes + chunk * len;

		for (size_t i = 0; i < len; i++)
			p[i] ^= data[i];
		for (size_t i = 0; parities == 2 && i < len; i++)
			p[len + i] =
				(uint8_t)(p[len + i] << 1 ^ (p[len + i] >> 7) * 0x1d ^ data[i]);
	}
}

void striping_spoil_padding(const struct striping *striping, uint8_t *bytes, struct rng *rng)
{
	for (unsigned chunk = 0; chunk < striping->data_members; chunk++)
		for (uint64_t at = 0; at < striping->chunk_bytes; at += LINE)
			if (striping_offset(striping, chunk, at) < 0)
				rng_fill(rng, bytes + chunk * striping->chunk_bytes + at, LINE);
	striping_set_parity(striping, bytes);
}

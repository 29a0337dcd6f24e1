// SPDX-License-Identifier: BSD-3-Clause
/*
 * fuzz-seeds TARGET: writes a fuzzer's first inputs into the current directory. They are the
 * metadata of real volumes of each level, and with page strips and checksums: closed, as a crash
 * would leave them, and degraded. The mirrors come with map records too.
 */
#include <stdio.h>

#include "overlay.h"

#define AT_LENGTH 12
#define AT_INCOMPATIBLE 32
#define AT_OWNER 40 /* the sequence and the member's UUID */
#define OWNER_END 64

static struct members members;
static const char *target;

static FILE *new_seed(void)
{
	static unsigned count;
	char name[32];
	FILE *file;

	snprintf(name, sizeof(name), "seed%04u", count++);
	file = fopen(name, "wx");
	require(file);
	return file;
}

static const char *bytes_at(unsigned member, unsigned place)
{
	return members.bytes[member] + place_area(place).offset;
}

static size_t used_bytes(unsigned member, unsigned place)
{
	const char *bytes = bytes_at(member, place);
	size_t len = 0;

	if (place < PLACE_DIRTY_MAP)
		return superblock_length(bytes, &len) ? 0 : len;
	if (place == PLACE_DIRTY_MAP)
		return OVERLAY_MEMBER_BYTES / (64 * KIB);
	if (!get32(bytes + 8))
		return 0;
	return place < PLACE_LANE ? RECORD_HEADER_BYTES + get32(bytes + 12) : 512;
}

static void put_patch(FILE *file, unsigned mask, unsigned place, size_t start, size_t end)
{
	struct patch patch = { (uint8_t)mask, (uint8_t)place, (uint16_t)start,
			       (uint16_t)(end - start) };

	fwrite(&patch, sizeof(patch), 1, file);
	fwrite(bytes_at((unsigned)__builtin_ctz(mask), place) + start, 1, end - start, file);
}

/* Members that agree share a patch, so that one mutation changes them all alike. */
static void put_place(FILE *file, unsigned place)
{
	size_t skip = place < PLACE_DIRTY_MAP ? OWNER_END : 0;
	unsigned done = 0;

	for (unsigned i = 0; i < OVERLAY_MEMBERS; i++) {
		size_t len = used_bytes(i, place);
		unsigned same = 0;

		if (len && !(done & 1U << i)) {
			for (unsigned j = i; j < OVERLAY_MEMBERS; j++)
				if (!memcmp(bytes_at(i, place) + skip, bytes_at(j, place) + skip,
					    len - skip))
					same |= 1U << j;
			put_patch(file, same, place, 0, len);
			done |= same;
		} else if (len && skip) {
			put_patch(file, 1U << i, place, AT_OWNER, OWNER_END);
		}
	}
}

static void save_places(unsigned first, unsigned end)
{
	for (unsigned place = first; place < end; place++) {
		size_t len = used_bytes(0, place);
		FILE *file;

		if (!len)
			continue;
		file = new_seed();
		fwrite(bytes_at(0, place), 1, len, file);
		require(!fclose(file));
	}
}

/* The first superblock as a later library might write it: with a feature, and its name. */
static void save_with_feature(void)
{
	static const char entry[32] = "\077later-feature";
	static char bytes[SUPERBLOCK_BYTES];
	size_t len = used_bytes(0, PLACE_SUPERBLOCK);
	FILE *file = new_seed();

	memcpy(bytes, bytes_at(0, PLACE_SUPERBLOCK), len);
	memcpy(bytes + len, entry, sizeof(entry));
	len += sizeof(entry);
	put32(bytes + AT_LENGTH, (uint32_t)len);
	put64(bytes + AT_INCOMPATIBLE, bit(63));
	fwrite(bytes, 1, len, file);
	require(!fclose(file));
}

static void save_overlay(unsigned absent, unsigned options)
{
	FILE *file = new_seed();

	fputc((int)absent, file);
	fputc((int)options, file);
	for (unsigned place = 0; place < PLACE_COUNT; place++)
		put_place(file, place);
	require(!fclose(file));
}

static void save(void)
{
	if (!strcmp(target, "superblock")) {
		save_places(PLACE_SUPERBLOCK, PLACE_DIRTY_MAP);
		save_with_feature();
	} else if (!strcmp(target, "record")) {
		save_places(PLACE_CELL, PLACE_COUNT);
	} else {
		save_overlay(0, OPTION_DEGRADED);
		save_overlay(2, OPTION_DEGRADED);
	}
}

/* Leaves the media as a kill would, just before the batch's record was retired. */
static void write_and_save(struct pmraid *vol)
{
	static const char text[200] = "the only copy of somebody's data";
	const struct pmraid_iov batch[] = { { 4000, text, sizeof(text) }, { 3 * MIB, text, 24 } };
	struct record_key key = fuzz_key(0);
	char header[LANE_MAX_HEADER_BYTES];

	require(!pmraid_write(vol, text, sizeof(text), 64 * KIB - 72, 0));
	require(!pmraid_write(vol, text, 7, pmraid_size(vol) - 7, 0));
	require(!pmraid_zero(vol, 512, 2 * MIB, 0));
	require(!pmraid_writev(vol, batch, COUNT_OF(batch), PMRAID_WRITE_ATOMIC));
	/* Retiring zeroed the header. The fuzzers will put its checksum right. */
	lane_encode(&key, header, batch, COUNT_OF(batch), 0);
	for (unsigned i = 0; i < OVERLAY_MEMBERS; i++)
		memcpy(members.bytes[i] + place_area(PLACE_LANE).offset, header, LINE_BYTES);
	save();
	for (unsigned i = 0; i < OVERLAY_MEMBERS; i++)
		memset(members.bytes[i] + place_area(PLACE_LANE).offset, 0, LINE_BYTES);
	require(!pmraid_close(vol));
}

/* Two records, of which the first has another primary than the first copy. */
static void save_mapped(void)
{
	struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = PMRAID_OPEN_NO_THREAD };
	struct pmraid *vol;
	void *addr;

	require(!pmraid_open(&vol, members.list, OVERLAY_MEMBERS, &opts));
	require(!pmraid_fail(vol, 0));
	require(!pmraid_map(vol, &addr, 3 * MIB, 0, PMRAID_MAP_WRITE));
	require(!pmraid_readd(vol, members.list[0], 0));
	require(!pmraid_wait(vol, -1));
	require(!pmraid_map(vol, &addr, 1, pmraid_size(vol) - 1, PMRAID_MAP_WRITE));
	write_and_save(vol);
	save();
}

static void save_level(enum pmraid_level level, uint64_t page_bytes, uint64_t flags)
{
	struct pmraid_create_opts create = { .sz = sizeof(create),
					     .flags = flags,
					     .level = level,
					     .name = "séed",
					     .page_bytes = page_bytes };
	struct pmraid_open_opts degraded = { .sz = sizeof(degraded),
					     .flags = PMRAID_OPEN_DEGRADED };
	struct pmraid *vol;

	members_make(&members);
	require(!pmraid_create(&vol, members.list, OVERLAY_MEMBERS, &create));
	write_and_save(vol);
	save();
	if (level_rules(level)->layout == LAYOUT_MIRROR && !flags)
		save_mapped();
	if (level_rules(level)->layout != LAYOUT_PLAIN) {
		require(!pmraid_open(&vol, members.list, OVERLAY_MEMBERS - 1, &degraded));
		write_and_save(vol);
	}
	members_unmap(&members);
}

int main(int argc, char **argv)
{
	if (argc != 2) {
		fputs("Usage: fuzz-seeds superblock|record|open\n", stderr);
		return 64;
	}
	target = argv[1];
	for (enum pmraid_level level = PMRAID_LEVEL_0; level_rules(level); level++)
		save_level(level, 0, 0);
	save_level(PMRAID_LEVEL_5, 4 * KIB, 0);
	save_level(PMRAID_LEVEL_6, 512, 0);
	save_level(PMRAID_LEVEL_10, 0, PMRAID_CREATE_CHECKSUMS);
	save_level(PMRAID_LEVEL_6, 0, PMRAID_CREATE_CHECKSUMS);
	save_level(PMRAID_LEVEL_5, 4 * KIB, PMRAID_CREATE_CHECKSUMS);
	return 0;
}

// SPDX-License-Identifier: BSD-3-Clause
/* Lays the input over the members' metadata, then opens, uses and closes whatever they hold. */
#include "overlay.h"

#define AT_LOG_SEED 152
#define CLEAN 0x5a

static struct members members;

/* Only what the input put there is a superblock or a record. Data stays from earlier inputs. */
static void reset(char *member)
{
	for (unsigned place = 0; place < PLACE_COUNT; place++) {
		struct area area = place_area(place);

		if (place <= PLACE_DIRTY_MAP)
			memset(member + area.offset, place == PLACE_DIRTY_MAP ? CLEAN : 0,
			       area.bytes);
		else
			memset(member + area.offset, 0, LINE_BYTES);
	}
}

static void seal(char *member)
{
	struct record_key key = fuzz_key(get64(member + AT_LOG_SEED));

	for (unsigned place = 0; place < PLACE_COUNT; place++) {
		char *bytes = member + place_area(place).offset;

		if (place < PLACE_DIRTY_MAP)
			seal_superblock(bytes, SUPERBLOCK_BYTES);
		else if (place >= PLACE_LANE && get32(bytes + 8))
			seal_lane(&key, bytes);
		else if (place >= PLACE_CELL && get32(bytes + 8))
			seal_cell(&key, bytes);
	}
}

static void overlay(unsigned index, const uint8_t *data, size_t size)
{
	char *member = members.bytes[index];
	size_t at = OVERLAY_HEADER_BYTES;
	const uint8_t *bytes;
	struct patch patch;

	reset(member);
	while ((bytes = patch_next(data, size, &at, &patch))) {
		struct area area = place_area(patch.place);

		if (patch.members & bit(index))
			memcpy(member + area.offset + patch.offset, bytes,
			       min64(patch.len, area.bytes - patch.offset));
	}
	seal(member);
}

static void describe(struct pmraid *vol)
{
	struct pmraid_info info = { .sz = sizeof(info) };
	struct pmraid_zone_info zone = { .sz = sizeof(zone) };
	struct pmraid_member_info member = { .sz = sizeof(member) };

	require(!pmraid_get_info(vol, &info));
	for (unsigned i = 0; i < info.zone_count; i++)
		require(!pmraid_zone_get_info(vol, i, &zone));
	for (unsigned i = 0; i < info.member_count; i++)
		require(!pmraid_member_get_info(vol, i, &member));
	if (info.recovered_records)
		fuzz_reached("recovered");
	if (info.recovered_batches)
		fuzz_reached("replayed");
	if (info.mapped_bytes)
		fuzz_reached("mapped");
}

/* Any call may fail, but what was written and can be read must be the same. */
static void use(struct pmraid *vol)
{
	static char written[9000], seen[sizeof(written)];
	static unsigned char fill;
	uint64_t size = pmraid_size(vol);
	const uint64_t offsets[] = { 0, 64 * KIB - 100, size / 2 - 4099, size - sizeof(written) };

	for (size_t i = 0; i < COUNT_OF(offsets); i++) {
		struct pmraid_extent extent = { .sz = sizeof(extent) };
		unsigned flags = i % 2 ? PMRAID_WRITE_ATOMIC : 0;

		memset(written, ++fill, sizeof(written));
		(void)pmraid_locate(vol, offsets[i], &extent);
		(void)pmraid_read(vol, seen, sizeof(seen), offsets[i]);
		if (!pmraid_write(vol, written, sizeof(written), offsets[i], flags) &&
		    !pmraid_read(vol, seen, sizeof(seen), offsets[i]))
			require(!memcmp(written, seen, sizeof(seen)));
	}
}

static void resync_a_little(struct pmraid *vol)
{
	struct pmraid_info info = { .sz = sizeof(info) };

	require(!pmraid_get_info(vol, &info));
	require(info.resync_bytes <= info.mapped_bytes && info.mapped_bytes <= info.size_bytes);
	if (info.resync_bytes)
		(void)pmraid_wait(vol, 0);
}

static void try_open(unsigned absent, unsigned options)
{
	struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = PMRAID_OPEN_NO_THREAD };
	struct pmraid_examination found = { .sz = sizeof(found) };
	const char *list[OVERLAY_MEMBERS] = { members.list[0] };
	struct pmraid *vol;
	size_t count = 0;

	for (unsigned i = 0; i < OVERLAY_MEMBERS; i++)
		if (!(absent & bit(i)))
			list[count++] = members.list[i];
	opts.flags |= options & OPTION_READONLY ? PMRAID_OPEN_READONLY : 0;
	opts.flags |= options & OPTION_DEGRADED ? PMRAID_OPEN_DEGRADED : 0;
	opts.flags |= options & OPTION_INSPECT ? PMRAID_OPEN_INSPECT : 0;
	opts.winner = options & OPTION_WINNER ? list[0] : NULL;
	(void)pmraid_examine(list[0], &found);
	if (pmraid_open(&vol, list, count, &opts)) {
		require(*pmraid_errormsg());
		return;
	}
	fuzz_reached("opened");
	describe(vol);
	use(vol);
	resync_a_little(vol);
	(void)pmraid_close(vol);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < OVERLAY_HEADER_BYTES)
		return 0;
	if (!members.bytes[0])
		members_make(&members);
	for (unsigned i = 0; i < OVERLAY_MEMBERS; i++)
		overlay(i, data, size);
	try_open(data[0], data[1]);
	return 0;
}

/* Mostly changes the start of one patch in place: a byte put in or taken out garbles the rest. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	size_t at = OVERLAY_HEADER_BYTES, start = 0, len = min64(size, OVERLAY_HEADER_BYTES);
	uint64_t random = seed;
	struct patch patch;

	if (seed % 16 == 0 || !size)
		return LLVMFuzzerMutate(data, size, max_size);
	for (unsigned choices = 2; patch_next(data, size, &at, &patch); choices++) {
		random = random * UINT64_C(6364136223846793005) + 1;
		if (!patch.len || (random >> 33) % choices)
			continue;
		start = at - patch.len;
		len = patch.place < PLACE_CELL ? patch.len : min64(patch.len, LINE_BYTES);
	}
	LLVMFuzzerMutate(data + start, len, len);
	return size;
}

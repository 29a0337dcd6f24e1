/* SPDX-License-Identifier: BSD-3-Clause */
/* Making a trial's volume, keeping the list of its members, and passing it between holders. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "trial.h"

#define CHUNK_BYTES (128 * KIB)

struct path new_file(struct trial *trial)
{
	return format_text("%s/%u", trial->fix->dir.text, trial->file_count++);
}

static unsigned width_of(const struct trial *trial)
{
	switch (trial->fix->shape.level) {
	case PMRAID_LEVEL_1:
		return has(trial, &detachment) || trial->remote_count > 1 ? 3 : 2;
	case PMRAID_LEVEL_4:
	case PMRAID_LEVEL_5:
		return 3;
	case PMRAID_LEVEL_6:
	case PMRAID_LEVEL_10:
		return 4;
	default:
		return 2;
	}
}

unsigned slots_to_lose(const struct trial *trial)
{
	return trial->fix->shape.level == PMRAID_LEVEL_6 ? 2 : 1;
}

static void add_remote(struct trial *trial, const struct transport *transport)
{
	unsigned index = trial->remote_count++;

	transport->start(trial, &trial->uris[index], &trial->files[index]);
}

/* The slot that the other feature cares most about. */
static unsigned choose_slot(struct trial *trial)
{
	if (trial->fix->shape.level == PMRAID_LEVEL_LINEAR)
		return 1; /* in the last zone */
	if (trial->remote_count && !has(trial, &takeover))
		return (unsigned)rng_below(&trial->fix->rng,
					   2); /* the remote copy, or its partner */
	return 0;			       /* the empty one, or a map's primary */
}

static void assert_nothing_made(const struct trial *trial, uint64_t files_before)
{
	struct pmraid_examination found = { .sz = sizeof(found) };

	assert_int_equal(scratch_digest(trial->fix->dir.text), files_before);
	for (unsigned i = 0; i < trial->remote_count; i++)
		assert_refused(pmraid_examine(trial->files[i].text, &found), ENODATA);
}

/* The empty slots come first, and remote members from slot 1. */
bool volume_make(struct trial *trial)
{
	struct fixture *fix = trial->fix;
	struct pmraid_create_opts opts = {
		.sz = sizeof(opts),
		.flags = (has(trial, &checksums) ? PMRAID_CREATE_CHECKSUMS : 0) |
			 (has(trial, &empty_slot) ? PMRAID_CREATE_DEGRADED : 0),
		.level = fix->shape.level,
		.placement = has(trial, &zones) && !has(trial, &nbd_copy) ? PMRAID_PLACE_PER_NODE
									  : PMRAID_PLACE_AS_GIVEN,
		.chunk_bytes = CHUNK_BYTES,
		.member_bytes = MEMBER_BYTES,
		.timeout_ms = PATIENCE_MS,
		.page_bytes = has(trial, &page_strips) ? 4 * KIB : 0,
	};
	const char *list[MOST_NAMES];
	uint64_t files_before;

	if (has(trial, &nbd_copy))
		add_remote(trial, &nbd_transport);
	if (has(trial, &rdma_copy) || (has(trial, &takeover) && !has(trial, &nbd_copy)))
		add_remote(trial, &rdma_transport);
	trial->slot = choose_slot(trial);
	fix->shape.page_bytes = opts.page_bytes;
	fix->shape.members = trial->names.count = width_of(trial);
	for (unsigned slot = 0; slot < trial->names.count; slot++)
		trial->names.at[slot] = slot && slot <= trial->remote_count ? trial->uris[slot - 1]
									    : new_file(trial);
	names_list(trial, list);
	for (unsigned slot = 0; has(trial, &empty_slot) && slot < slots_to_lose(trial); slot++)
		list[slot] = NULL;
	files_before = scratch_digest(fix->dir.text);
	if (!succeeds(trial, pmraid_create(&fix->vol, list, trial->names.count, &opts))) {
		assert_nothing_made(trial, files_before);
		return false;
	}
	trial->holder = &own_handle;
	fix->size = pmraid_size(fix->vol);
	fix->model = mmap(NULL, fix->size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	assert_ptr_not_equal(fix->model, MAP_FAILED);
	if (has(trial, &zones) && !(new_zone.start(trial) && new_zone.finish(trial)))
		fail_test("cannot add a zone: %s", trial->refusal.message);
	return true;
}

static void names_add(struct names *names, const char *name)
{
	assert_true(names->count < MOST_NAMES);
	names->at[names->count++] = format_text("%s", name);
}

void names_refresh(struct trial *trial)
{
	struct pmraid *vol = trial->fix->vol;
	struct pmraid_member_info info = { .sz = sizeof(info) };
	struct names *names = &trial->names;

	/* Spares come first, so that one that takes a slot meanwhile is not missed. */
	names->count = 0;
	for (unsigned i = 0; !pmraid_spare_get_info(vol, i, &info); i++)
		names_add(names, info.path);
	for (unsigned slot = 0; !pmraid_member_get_info(vol, slot, &info); slot++) {
		if (info.state == PMRAID_MEMBER_ACTIVE)
			names_add(names, info.path);
		if (*info.rebuilding_path) {
			names_drop(trial, info.rebuilding_path);
			names_add(names, info.rebuilding_path);
		}
	}
}

void names_drop(struct trial *trial, const char *name)
{
	struct names *names = &trial->names;

	for (unsigned i = 0; i < names->count; i++)
		if (!strcmp(names->at[i].text, name))
			names->at[i] = names->at[--names->count];
}

size_t names_list(const struct trial *trial, const char *list[MOST_NAMES])
{
	for (unsigned i = 0; i < trial->names.count; i++)
		list[i] = trial->names.at[i].text;
	return trial->names.count;
}

struct path names_joined(const struct trial *trial)
{
	struct path joined = { "" };

	for (unsigned i = 0; i < trial->names.count; i++) {
		const char *name = trial->names.at[i].text;
		int len = (int)strcspn(name, "?");

		joined = format_text("%s%s%.*s%s%s", joined.text, i ? "," : "", len, name,
				     name[len] ? "%3F" : "", name + len + !!name[len]);
	}
	return joined;
}

int names_open(const struct trial *trial, struct pmraid **vol, uint64_t flags)
{
	const struct pmraid_open_opts opts = {
		.sz = sizeof(opts),
		.flags = flags | (trial->lacks_member ? PMRAID_OPEN_DEGRADED : 0),
		.timeout_ms = PATIENCE_MS,
	};
	const char *list[MOST_NAMES];

	return pmraid_open(vol, list, names_list(trial, list), &opts);
}

void let_go(struct trial *trial)
{
	const struct holder *holder = trial->holder;

	if (!holder)
		return;
	if (trial->fix->vol && !trial->lacks_member)
		names_refresh(trial);
	trial->holder = NULL;
	if (holder->is_engine)
		fixture_close(trial->fix);
	holder->close(trial);
}

void hand_over(struct trial *trial, const struct holder *holder, bool readonly)
{
	let_go(trial);
	if (!holder->open(trial, readonly))
		fail_test("cannot open the volume: %s", trial->refusal.message);
	trial->holder = holder;
	trial->readonly = readonly;
	if (holder->is_engine)
		assert_ok(names_open(trial, &trial->fix->vol,
				     readonly ? PMRAID_OPEN_READONLY : PMRAID_OPEN_CONTROL));
}

static uint64_t mix(uint64_t digest, const char *text)
{
	do
		digest = digest * 131 + (unsigned char)*text;
	while (*text++);
	return digest;
}

uint64_t volume_digest(struct trial *trial)
{
	struct pmraid *vol = trial->fix->vol;
	struct pmraid_info info = volume_info(vol);
	struct pmraid_member_info member = { .sz = sizeof(member) };
	uint64_t digest = mix(mix(info.size_bytes + info.lost_bytes, info.uuid), info.name);

	for (unsigned slot = 0; slot < info.member_count; slot++) {
		member = member_info(vol, slot);
		assert_int_equal(member.checksum_errors, 0);
		if (member.state == PMRAID_MEMBER_ACTIVE && *member.path == '/')
			digest += file_size(member.path);
		digest = mix(mix(digest + member.state, member.uuid), member.rebuilding_path);
	}
	for (unsigned i = 0; !pmraid_spare_get_info(vol, i, &member); i++)
		digest = mix(digest, member.uuid);
	return digest;
}

bool is_working_member(struct trial *trial, const char *path)
{
	struct pmraid_member_info info = { .sz = sizeof(info) };

	for (unsigned slot = 0; !pmraid_member_get_info(trial->fix->vol, slot, &info); slot++)
		if (info.state == PMRAID_MEMBER_ACTIVE && !strcmp(info.path, path))
			return true;
	return false;
}

void record_fill(uint64_t seed, char value[RECORD_BYTES])
{
	struct rng rng = rng_stream(seed);

	rng_fill(&rng, value, RECORD_BYTES);
}

/* SPDX-License-Identifier: BSD-3-Clause */
#include "volume/traffic.h"

#include <sys/mman.h>

#include "base/error.h"
#include "group/strip.h"

_Thread_local unsigned traffic_shard STATIC_TLS;

/* A shard passes to a later thread with its counts, which only ever add up. */
static atomic_bool shard_is_taken[OWN_SHARDS];
static atomic_uint shards_ever_used;
static pthread_key_t at_thread_exit;
static bool has_key;

static void release_shard(void *taken)
{
	traffic_shard = OWN_SHARDS + 1; /* for I/O from a later destructor */
	atomic_store((atomic_bool *)taken, false);
}

/* The key is made early, as a thread can set one of the first 32 keys without allocating. */
static __attribute__((constructor)) void make_key(void)
{
	has_key = !pthread_key_create(&at_thread_exit, release_shard);
}

unsigned traffic_claim_shard(void)
{
	unsigned shard = 0;
	unsigned used = atomic_load(&shards_ever_used);

	while (shard < OWN_SHARDS && (atomic_load(&shard_is_taken[shard]) ||
				      atomic_exchange(&shard_is_taken[shard], true)))
		shard++;
	if (shard < OWN_SHARDS && has_key)
		pthread_setspecific(at_thread_exit, &shard_is_taken[shard]);
	while (used <= shard && !atomic_compare_exchange_weak(&shards_ever_used, &used, shard + 1))
		;
	traffic_shard = shard + 1;
	return traffic_shard;
}

/* With mmap(), only the shards in use take memory, each near the thread that first counts there. */
int traffic_init(struct traffic *traffic, unsigned slots)
{
	size_t bytes = (OWN_SHARDS + 1) * sizeof(struct slot_counters) * slots;
	void *counters =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (counters == MAP_FAILED)
		return no_memory();
	*traffic = (struct traffic){ counters, slots, bytes };
	return 0;
}

void traffic_destroy(struct traffic *traffic)
{
	if (traffic->counters)
		munmap(traffic->counters, traffic->bytes);
}

void traffic_carry(struct traffic *traffic, const struct traffic *older,
		   struct renumbering renumbering)
{
	for (size_t shard = 0; shard < atomic_load(&shards_ever_used); shard++)
		for (unsigned slot = 0; slot < older->slots; slot++)
			if (renumber_slot(renumbering, slot) != PMRAID_NO_SLOT)
				memcpy(&traffic->counters[shard * traffic->slots +
							  renumber_slot(renumbering, slot)],
				       &older->counters[shard * older->slots + slot],
				       sizeof(struct slot_counters));
}

/* Whole strips are stored with their padding, and so are those that are redone for a part. */
static void count_strip_piece(struct shard own, const struct piece *piece, bool fresh)
{
	const struct group *group = piece->group;
	struct row row = row_at(group, piece->set, piece->row);
	uint64_t from = piece_from(piece);

	for (uint64_t end = from + piece->len; from < end;) {
		struct strip_cut cut = strip_cut(group, from, end - from, fresh);
		uint64_t len = cut.pages * group->strips.fragment_bytes;
		uint64_t positions = piece->set->live;
		unsigned position;

		if (unlikely(cut.method == STRIP_FRAGMENT)) {
			len = cut.len;
			positions &= positions_of(&row, indexes_holding(group, from, len) |
								low_bits(group->parities)
									<< group->data_members);
		}
		for_each_bit (position, positions)
			shard_count(own, piece->set->holder[position], WRITES, len);
		from += cut.len;
	}
}

static void count_chunk_piece(struct shard own, const struct piece *piece, bool fresh)
{
	const struct group *group = piece->group;
	const struct member_set *set = piece->set;
	uint64_t chunk = bit(group->row_shift);
	uint64_t from = piece_from(piece);
	unsigned first = first_data_position(group, piece->row);

	for (uint64_t at = from, len; at < from + piece->len; at += len) {
		const struct member *member =
			set->holder[wrap(group, first + (unsigned)(at >> group->row_shift))];

		len = clip_to_unit(at, from + piece->len - at, chunk);
		if (member)
			shard_count(own, member, WRITES, len);
	}
	/* Unless the write is fresh or a whole row, parity is stored once for each data chunk. */
	for (unsigned index = group->data_members; index < group->width; index++)
		if (set->holder[wrap(group, first + index)])
			shard_count(own, set->holder[wrap(group, first + index)], WRITES,
				    fresh || piece->len == group->row_bytes
					    ? min64(piece->len, chunk)
					    : piece->len);
}

void shard_count_parity(struct shard own, const struct piece *piece, bool fresh)
{
	if (has_strips(piece->group))
		count_strip_piece(own, piece, fresh);
	else
		count_chunk_piece(own, piece, fresh);
}

static uint64_t bytes_on(const struct group *group, unsigned index, uint64_t from, size_t len)
{
	if (likely(!((from | len) & (group->strips.page_bytes - 1))))
		return (len >> group->strips.page_shift) * fragment_holds(group, index);
	return chunk_holds(group, index, from + len) - chunk_holds(group, index, from);
}

/* A fragment with no holder is counted on those that it is computed from, but not twice. */
void traffic_count_strips(const struct traffic *traffic, unsigned node, const struct row *row,
			  uint64_t from, size_t len)
{
	const struct group *group = row->group;
	struct shard own = traffic_shard_of(traffic, node);
	uint64_t live = indexes_of(row, row->set->live);
	uint64_t wanted = indexes_holding(group, from, len);
	unsigned left = group->data_members;
	uint64_t computed = 0;
	unsigned index;

	for_each_bit (index, wanted & ~live)
		computed = max64(computed, bytes_on(group, index, from, len));
	for_each_bit (index, computed ? live : wanted) {
		shard_count(own, chunk_holder(row, index), READS,
			    max64(computed, bytes_on(group, index, from, len)));
		if (!--left)
			break;
	}
}

void traffic_count_spot(const struct traffic *traffic, const struct group *group, unsigned node,
			struct spot spot)
{
	const struct member_set *set = group_members(group);

	if (set->holder[spot.position]) {
		traffic_count(traffic, set->holder[spot.position], node, READS, spot.span.len);
		return;
	}
	for (unsigned i = 0; i < min64(count_bits(set->live), group->data_members); i++)
		traffic_count(traffic, set->all[i], node, READS, spot.span.len);
}

struct pmraid_traffic traffic_sum(const struct traffic *traffic, unsigned slot,
				  enum direction direction)
{
	struct pmraid_traffic sum = { 0 };

	for (size_t shard = 0; shard < atomic_load(&shards_ever_used); shard++) {
		const struct counter *counter =
			traffic->counters[shard * traffic->slots + slot].of[direction];

		sum.local_bytes += atomic_load_explicit(&counter[0].bytes, memory_order_relaxed);
		sum.local_count += atomic_load_explicit(&counter[0].count, memory_order_relaxed);
		sum.remote_bytes += atomic_load_explicit(&counter[1].bytes, memory_order_relaxed);
		sum.remote_count += atomic_load_explicit(&counter[1].count, memory_order_relaxed);
	}
	return sum;
}

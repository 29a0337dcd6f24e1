/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Counting the accesses to each member, as local or off-node. Each thread counts in a shard: cache
 * lines of its own.
 */
#ifndef VOLUME_TRAFFIC_H
#define VOLUME_TRAFFIC_H

#include "format/shape_change.h"
#include "group/parity_row.h"

/* Threads beyond this many at once share one more shard, with atomic additions. */
#define OWN_SHARDS 512

enum direction {
	READS,
	WRITES
};

/* The counters of one slot in one shard. */
struct slot_counters {
	_Alignas(LINE_BYTES) struct counter {
		_Atomic uint64_t bytes, count;
	} of[2][2]; /* by direction, and by whether the access is off-node */
};

struct traffic {
	struct slot_counters *counters; /* by shard, then slot */
	unsigned slots;
	size_t bytes;
};

int traffic_init(struct traffic *traffic, unsigned slots);
void traffic_destroy(struct traffic *traffic);

/* Gives new counters the counts of older ones. Nobody may be counting. */
void traffic_carry(struct traffic *traffic, const struct traffic *older,
		   struct renumbering renumbering);

/* One more than the calling thread's shard; 0 until it has one. */
extern _Thread_local unsigned traffic_shard STATIC_TLS;
unsigned traffic_claim_shard(void);

/* The calling thread's shard; OWN_SHARDS is the shared one. */
static inline unsigned traffic_own_shard(void)
{
	return (likely(traffic_shard) ? traffic_shard : traffic_claim_shard()) - 1;
}

/* The calling thread's counters, and the node that it is on. */
struct shard {
	struct slot_counters *slots;
	bool shared;
	int node;
};

static inline struct shard traffic_shard_of(const struct traffic *traffic, unsigned node)
{
	size_t shard = traffic_own_shard();

	return (struct shard){ &traffic->counters[shard * traffic->slots], shard == OWN_SHARDS,
			       (int)node };
}

static inline void shard_count(struct shard own, const struct member *member,
			       enum direction direction, uint64_t bytes)
{
	struct counter *counter = &own.slots[member->slot].of[direction][member->home != own.node];

	if (unlikely(own.shared)) {
		atomic_fetch_add_explicit(&counter->bytes, bytes, memory_order_relaxed);
		atomic_fetch_add_explicit(&counter->count, 1, memory_order_relaxed);
		return;
	}
	atomic_store_explicit(&counter->bytes,
			      atomic_load_explicit(&counter->bytes, memory_order_relaxed) + bytes,
			      memory_order_relaxed);
	atomic_store_explicit(&counter->count,
			      atomic_load_explicit(&counter->count, memory_order_relaxed) + 1,
			      memory_order_relaxed);
}

/* Counts an access by the calling thread, which is on `node`. */
static inline void traffic_count(const struct traffic *traffic, const struct member *member,
				 unsigned node, enum direction direction, uint64_t bytes)
{
	shard_count(traffic_shard_of(traffic, node), member, direction, bytes);
}

void shard_count_parity(struct shard own, const struct piece *piece, bool fresh);

/* Counts what a piece stored on each member of its set. */
static inline void traffic_count_piece(const struct traffic *traffic, unsigned node,
				       const struct piece *piece, bool fresh)
{
	const struct member_set *set = piece->set;
	struct shard own = traffic_shard_of(traffic, node);

	if (piece->group->parities)
		shard_count_parity(own, piece, fresh);
	else
		for (unsigned i = 0; i < set->count; i++)
			shard_count(own, set->all[i], WRITES, piece->len);
}

/* Counts a read at a spot; if its holder is gone, on the members that it is computed from. */
void traffic_count_spot(const struct traffic *traffic, const struct group *group, unsigned node,
			struct spot spot);

/* Counts a strip_load(). */
void traffic_count_strips(const struct traffic *traffic, unsigned node, const struct row *row,
			  uint64_t from, size_t len);

struct pmraid_traffic traffic_sum(const struct traffic *traffic, unsigned slot,
				  enum direction direction);

#endif

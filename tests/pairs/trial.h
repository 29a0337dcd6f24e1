/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One cell of doc/combinations.md: a volume that has the row's feature, and is then asked for the
 * column's. A call that returns false has recorded a refusal; any other fault fails the test.
 */
#ifndef PAIRS_TRIAL_H
#define PAIRS_TRIAL_H

#include "../member/nbd/server.h"
#include "model.h"

#define LEVEL(name) (1U << PMRAID_LEVEL_##name)
#define PLAIN_LEVELS (LEVEL(0) | LEVEL(LINEAR))
#define MIRROR_LEVELS (LEVEL(1) | LEVEL(10))
#define PARITY_LEVELS (LEVEL(4) | LEVEL(5) | LEVEL(6))
#define REDUNDANT_LEVELS (MIRROR_LEVELS | PARITY_LEVELS)
#define ALL_LEVELS (PLAIN_LEVELS | REDUNDANT_LEVELS)

/* Of a remote member, and of a member after a grow. */
#define LONGER_BYTES (MEMBER_BYTES + 2 * MIB)
#define MOST_NAMES 12
/* A database has this many keys. The value of each is noise, from a seed that the trial keeps. */
#define RECORDS 24
#define RECORD_BYTES 6000

/* Is NULL where the build lacks that part. */
#define OPTIONAL_PART __attribute__((weak))

struct trial;

/* What has the volume open: a handle of the test's own, or an engine. */
struct holder {
	bool (*open)(struct trial *trial, bool readonly);
	bool (*write)(struct trial *trial);
	void (*check)(struct trial *trial);
	void (*close)(struct trial *trial); /* also if it is not open */
	bool is_engine;			    /* so the fixture's handle only controls the volume */
	bool is_database;		    /* so the records are the model, and not the bytes */
};

/* A server of one member. */
struct transport {
	/* Gives the member's URI, and the file behind it. */
	void (*start)(struct trial *trial, struct path *uri, struct path *file);
	void (*stop)(void); /* also if it is not started */
};

/* Features come to a volume in this order. */
enum kind {
	KIND_LEVEL,
	KIND_LAYOUT,  /* is there when the first data is written */
	KIND_HOLDER,  /* one at a time */
	KIND_WRITES,  /* goes on all through */
	KIND_LASTING, /* outlives the handle that began it */
	KIND_PASSING, /* ends with that handle */
	KIND_FINAL    /* is over when its call returns */
};

struct feature {
	const char *label;
	enum kind kind;
	unsigned levels; /* on which it works by itself */
	const struct holder *holder;
	/* Each of these may be NULL. */
	bool (*start)(struct trial *trial); /* leaves it under way */
	bool (*use)(struct trial *trial);   /* follows each round of writes */
	bool (*finish)(struct trial *trial);
	void (*abandon)(struct trial *trial); /* the handle has been superseded */
};

struct refusal {
	char code[64]; /* empty if there was none */
	char message[2 * PMRAID_MESSAGE_BYTES];
};

struct names {
	unsigned count;
	struct path at[MOST_NAMES];
};

struct trial {
	const struct feature *first, *second;
	struct fixture *fix; /* its list of members is not used */
	struct refusal refusal;

	struct names names;	       /* that the next open is given */
	bool lacks_member;	       /* so it needs PMRAID_OPEN_DEGRADED */
	struct path uris[2], files[2]; /* of the remote members */
	unsigned remote_count, file_count;
	unsigned slot; /* that is failed, replaced or detached */

	const struct holder *owner;  /* whose data the volume has */
	const struct holder *holder; /* NULL while the volume is closed */
	bool readonly;
	uint64_t seeds[RECORDS];

	bool holds; /* a feature of KIND_HOLDER has begun */
	bool first_ended;
	struct path spare, successor, further_copy;
	uint64_t size_before_grow;
};

/* features.c */
extern const struct feature *const features[];
extern const unsigned feature_count;
extern const struct feature page_strips, checksums, nbd_copy, rdma_copy, zones, empty_slot;
bool has(const struct trial *trial, const struct feature *feature);
/* Whether this build has all that it needs. */
bool is_built(const struct feature *feature);
/* Whether a volume can have @first before it is asked for @second. */
bool can_follow(const struct feature *first, const struct feature *second);

/* handles.c, operations.c, maps.c, backup.c and recovery.c */
extern const struct feature readonly_handle, threadless_handle, atomic_writes;
extern const struct feature sqlite_engine, rocksdb_engine, nbdkit_engine;
extern const struct feature failure, spare, replacement, attachment, scrub, lengthening, new_zone;
extern const struct feature detachment, renaming, backup, readonly_map, writable_map;
extern const struct feature rescue, takeover;
extern const struct holder own_handle;
/* Lets go of a backup that a failed test has left. */
void backup_release(void);
/* Waits for all jobs, and lengthens the model if the volume has grown. */
bool settle(struct trial *trial);
/* How many members the level may lose, from slot 0 on; at least one. */
unsigned slots_to_lose(const struct trial *trial);

extern OPTIONAL_PART const struct holder sqlite_holder, rocksdb_holder, nbdkit_holder;
extern OPTIONAL_PART const struct transport nbd_transport, rdma_transport;
/* Of the RDMA member, for another initiator. */
OPTIONAL_PART struct path rdma_uri_elsewhere(void);

/* trial.c */
void trial_run(struct trial *trial);
/* Ends the first feature, unless it has ended. */
bool end_first(struct trial *trial);
/* Each records a refusal, unless there is one already. The first takes a result of the library. */
bool succeeds(struct trial *trial, int rc);
bool refused(struct trial *trial, const char *code, const char *message);
/* As the header spells it. */
const char *error_name(int error);

/* volume.c */
bool volume_make(struct trial *trial);
struct path new_file(struct trial *trial);
/* Lists the working members, those that are being filled, and the spares. */
void names_refresh(struct trial *trial);
void names_drop(struct trial *trial, const char *name);
/* Return: how many there are. */
size_t names_list(const struct trial *trial, const char *list[MOST_NAMES]);
/* As SQLite and RocksDB take them. */
struct path names_joined(const struct trial *trial);
int names_open(const struct trial *trial, struct pmraid **vol, uint64_t flags);
/* Closes the volume if it is open, and has @holder open it. */
void hand_over(struct trial *trial, const struct holder *holder, bool readonly);
void let_go(struct trial *trial);
/* Changes with the volume's names, size, members and spares, and with the sizes of its files. */
uint64_t volume_digest(struct trial *trial);
bool is_working_member(struct trial *trial, const char *path);
void record_fill(uint64_t seed, char value[RECORD_BYTES]);

#endif

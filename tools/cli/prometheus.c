/* SPDX-License-Identifier: BSD-3-Clause */
#include "prometheus.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "command.h"
#include "names.h"
#include "report.h"
#include "text.h"

struct family {
	const char *name, *help;
};

/* One value of a volume or a member. Those of one family must be printed together. */
struct sample {
	struct family family;
	uint64_t value;
	bool unknown;
};

#define VOLUME_SAMPLES 16
#define MEMBER_SAMPLES 7

static const struct family volume_status = {
	"volume_status", "As pmraid detail exits: 0 healthy, 1 needs repair, 2 unusable, 4 unknown."
};
static const struct family volume_info = { "volume_info", "The volume's level and state." };
static const struct family member_info = { "member_info", "The member's path and state." };

static struct sample known(const char *name, const char *help, uint64_t value)
{
	return (struct sample){ { name, help }, value, false };
}

static struct sample known_unless(const char *name, const char *help, uint64_t value, bool unknown)
{
	return (struct sample){ { name, help }, value, unknown };
}

static struct sample volume_sample(const struct description *volume, size_t index)
{
	const struct pmraid_info *info = &volume->info;
	const struct pmraid_progress *job = &volume->progress;
	bool idle = job->activity == PMRAID_ACTIVITY_IDLE;
	const struct sample samples[] = {
		known("volume_size_bytes", "The capacity.", info->size_bytes),
		known("volume_slots", "How many members it has when whole.", info->member_count),
		known("volume_inactive_slots", "Slots with no active member.",
		      (uint64_t)__builtin_popcountll(description_inactive_slots(volume))),
		known("volume_tolerated_failures",
		      "How many more members it is certain to survive the loss of.",
		      info->tolerates_now),
		known("volume_spares", "Spares that were found.", info->spare_count),
		known("volume_in_use", "1 if a process holds it.", info->in_use != 0),
		known("volume_live", "1 if its holder answered.", info->live != 0),
		known("volume_needs_recovery", "1 if its last writer crashed.",
		      info->needs_recovery != 0),
		known("volume_lost_bytes", "Data with no copy left.", info->lost_bytes),
		known_unless("volume_resync_bytes", "What the resync has yet to do.",
			     info->resync_bytes, info->mapped_bytes && info->in_use && !info->live),
		known("volume_created_timestamp_seconds", "When it was made.", info->created),
		known("volume_last_scrub_timestamp_seconds",
		      "When the last scrub finished; 0 for never.", info->scrubbed),
		known_unless("volume_last_scrub_mismatched_bytes", "What that scrub found.",
			     info->scrub_mismatched_bytes, !info->scrubbed),
		known("volume_unrepaired_bytes", "What a scrub found wrong and left so.",
		      info->unrepaired_bytes),
		known_unless("volume_work_done_bytes",
			     "Progress of the rebuild, grow, resync or scrub that is running.",
			     job->done_bytes, idle),
		known_unless("volume_work_size_bytes", "All that this work has to do.",
			     job->total_bytes, idle),
	};

	_Static_assert(ARRAY_SIZE(samples) == VOLUME_SAMPLES, "count them all");
	return samples[index];
}

static struct sample member_sample(const struct description *volume, unsigned slot, size_t index)
{
	const struct pmraid_member_info *member = &volume->members[slot];
	const struct sample samples[] = {
		known("member_active", "1 if the slot's member is in use and up to date.",
		      member->state == PMRAID_MEMBER_ACTIVE),
		known("member_unreliable", "1 if it keeps failing its checksums.",
		      member->unreliable != 0),
		known_unless("member_bad_bytes", "Bad blocks that are known and not repaired.",
			     (uint64_t)member->bad_bytes, member->bad_bytes < 0),
		known_unless("member_unsafe_shutdowns_total", "Unsafe shutdowns of its modules.",
			     (uint64_t)member->shutdown_count, member->shutdown_count < 0),
		known_unless("member_checksum_errors_total",
			     "Blocks or fragments that failed their checksums.",
			     member->checksum_errors, !volume->info.checksum_bytes),
		known("member_poison_repaired_bytes_total",
		      "Poison that was rewritten from the others.", member->poison_repaired_bytes),
		known("member_wrong_bytes_total", "Bytes that the other members proved wrong.",
		      member->wrong_bytes),
	};

	_Static_assert(ARRAY_SIZE(samples) == MEMBER_SAMPLES, "count them all");
	return samples[index];
}

/* Starts a sample's line, after the family's description if it is the first. */
static void print_name(struct family family)
{
	static const char *described = "";

	if (strcmp(described, family.name) != 0)
		printf("# HELP pmraid_%s %s\n# TYPE pmraid_%s %s\n", family.name, family.help,
		       family.name, strstr(family.name, "_total") ? "counter" : "gauge");
	described = family.name;
	printf("pmraid_%s", family.name);
}

/* The format has three escapes and must be UTF-8. What else it cannot safely hold is U+FFFD. */
static void print_label(const char *lead, const char *value)
{
	printf("%s=\"", lead);
	for (size_t left = strlen(value), step; left; value += step, left -= step) {
		step = text_char_len(value, left);
		if (*value == '\n')
			fputs("\\n", stdout);
		else if (*value == '"' || *value == '\\')
			printf("\\%c", *value);
		else if (!step || text_is_control(value))
			fputs("\xef\xbf\xbd", stdout);
		else
			fwrite(value, 1, step, stdout);
		step += !step;
	}
	putchar('"');
}

static void begin_sample(struct family family, const struct health *health, unsigned slot)
{
	print_name(family);
	print_label("{uuid", health->uuid);
	print_label(",name", health->name);
	if (slot != PMRAID_NO_SLOT)
		printf(",slot=\"%u\"", slot);
}

static void print_sample(struct sample sample, const struct health *health, unsigned slot)
{
	if (sample.unknown)
		return;
	begin_sample(sample.family, health, slot);
	printf("} %" PRIu64 "\n", sample.value);
}

static unsigned slot_count(const struct health *health)
{
	return health->volume ? health->volume->info.member_count : 0;
}

static void print_volumes(const struct health volumes[], size_t count)
{
	for (size_t i = 0; i < count; i++)
		print_sample((struct sample){ volume_status, (uint64_t)volumes[i].status, false },
			     &volumes[i], PMRAID_NO_SLOT);
	for (size_t i = 0; i < count; i++) {
		const struct description *volume = volumes[i].volume;

		begin_sample(volume_info, &volumes[i], PMRAID_NO_SLOT);
		print_label(",level", or_unknown(volume ? level_name(volume->info.level) : NULL));
		print_label(",state", health_state(&volumes[i]));
		puts("} 1");
	}
	for (size_t index = 0; index < VOLUME_SAMPLES; index++)
		for (size_t i = 0; i < count; i++)
			if (volumes[i].volume)
				print_sample(volume_sample(volumes[i].volume, index), &volumes[i],
					     PMRAID_NO_SLOT);
}

static void print_members(const struct health volumes[], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (unsigned slot = 0; slot < slot_count(&volumes[i]); slot++) {
			const struct pmraid_member_info *member = &volumes[i].volume->members[slot];

			begin_sample(member_info, &volumes[i], slot);
			print_label(",path", member->path);
			print_label(",state", or_unknown(member_state_name(member->state)));
			puts("} 1");
		}
	}
	for (size_t index = 0; index < MEMBER_SAMPLES; index++)
		for (size_t i = 0; i < count; i++)
			for (unsigned slot = 0; slot < slot_count(&volumes[i]); slot++)
				print_sample(member_sample(volumes[i].volume, slot, index),
					     &volumes[i], slot);
}

void prometheus_print(const struct health volumes[], size_t count, int status)
{
	print_name(
		(struct family){ "status", "The exit status of pmraid status; 0 if all is well." });
	printf(" %d\n", status);
	print_name((struct family){ "volumes", "How many volumes were found." });
	printf(" %zu\n", count);
	print_volumes(volumes, count);
	print_members(volumes, count);
}

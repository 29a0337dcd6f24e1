/* SPDX-License-Identifier: BSD-3-Clause */
#include "strips.h"

#include <inttypes.h>
#include <stdio.h>

#include "message.h"
#include "names.h"
#include "report.h"
#include "size.h"

/* Optane stores in units of this size, and has to read one to write a part of it. */
#define MEDIA_BYTES UINT64_C(256)
#define MUCH_PADDING_PERCENT 5
#define LEAST_DATA_MEMBERS 2
/* A default chunk leaves at most this part of itself unused. */
#define MOST_TAIL_SHARE 64

/* What would leave a zone no padding, and fragments in whole units of the media. 0 is "none". */
struct fit {
	unsigned fewer, more; /* the nearest member counts, for this page size */
	uint64_t page_bytes;  /* the smallest page, for these members */
};

struct phrase {
	char text[128];
};

static unsigned strip_zone_count(const struct description *volume)
{
	return volume->info.page_bytes ? volume->info.zone_count : 0;
}

static unsigned data_members(const struct description *volume, const struct pmraid_zone_info *zone)
{
	return zone->member_count - level_parities(volume->info.level);
}

uint64_t strips_padding_bytes(const struct description *volume, const struct pmraid_zone_info *zone)
{
	if (!volume->info.page_bytes)
		return 0;
	return volume->members[zone->first_slot].data_bytes * data_members(volume, zone) -
	       zone->size_bytes;
}

static double padding_percent(uint64_t padding_bytes, uint64_t size_bytes)
{
	return 100 * (double)padding_bytes / (double)(padding_bytes + size_bytes);
}

/* "zone 1: ", if there are several. */
static struct phrase zone_label(const struct description *volume, unsigned zone)
{
	struct phrase out = { "" };

	if (volume->info.zone_count > 1)
		snprintf(out.text, sizeof(out.text), "zone %u: ", zone);
	return out;
}

void strips_print(const struct description *volume)
{
	uint64_t padding = 0;

	for (unsigned i = 0; i < strip_zone_count(volume); i++) {
		const struct pmraid_zone_info *zone = &volume->zones[i];

		report_field("Fragment", "%s%" PRIu64 " bytes of a page on each of %u data members",
			     zone_label(volume, i).text, zone->fragment_bytes,
			     data_members(volume, zone));
		padding += strips_padding_bytes(volume, zone);
	}
	if (padding)
		report_field("Padding", "costs %s, or %.1f%% of the capacity",
			     size_short(padding).text,
			     padding_percent(padding, volume->info.size_bytes));
	else if (volume->info.page_bytes)
		report_field("Padding", "none");
}

static bool fits(const struct description *volume, const struct pmraid_zone_info *zone)
{
	return !strips_padding_bytes(volume, zone) && zone->fragment_bytes % MEDIA_BYTES == 0;
}

/* Only a power of two divides a page. Two data members fit even the smallest, so `fewer` is set. */
static struct fit find_fit(const struct description *volume, const struct pmraid_zone_info *zone)
{
	unsigned most = PMRAID_MAX_MEMBERS - (volume->info.member_count - zone->member_count);
	unsigned parities = level_parities(volume->info.level);
	struct fit fit = { 0 };

	for (unsigned data = LEAST_DATA_MEMBERS; data + parities <= most; data *= 2) {
		bool page_is_enough = data * MEDIA_BYTES <= volume->info.page_bytes;
		unsigned count = data + parities;

		if (count == zone->member_count)
			fit.page_bytes = data * MEDIA_BYTES;
		else if (page_is_enough && count < zone->member_count)
			fit.fewer = count;
		else if (page_is_enough && !fit.more)
			fit.more = count;
	}
	return fit;
}

/* "3 or 5 members", or "3 members, or --page-size 1K," */
static struct phrase fit_phrase(struct fit fit)
{
	struct phrase out;

	if (fit.more)
		snprintf(out.text, sizeof(out.text), "%u or %u members", fit.fewer, fit.more);
	else if (fit.page_bytes)
		snprintf(out.text, sizeof(out.text), "%u members, or --page-size %" PRIu64 "K,",
			 fit.fewer, fit.page_bytes / KIB);
	else
		snprintf(out.text, sizeof(out.text), "%u members", fit.fewer);
	return out;
}

void strips_print_fits(const struct description *volume)
{
	for (unsigned i = 0; i < strip_zone_count(volume); i++) {
		if (fits(volume, &volume->zones[i]))
			continue;
		if (volume->info.zone_count > 1)
			printf("\nIn zone %u, ", i);
		else
			printf("\nOn this level, ");
		printf("%s would fit: no padding, and fragments in multiples of %" PRIu64
		       " bytes.\n",
		       fit_phrase(find_fit(volume, &volume->zones[i])).text, MEDIA_BYTES);
	}
}

static struct json_object *fit_json(unsigned zone, struct fit fit)
{
	struct json_object *object = report_object();

	report_add_number(object, "zone", zone);
	report_add_number(object, "fewer_members", fit.fewer);
	report_add_known(object, "more_members", fit.more, fit.more != 0);
	report_add_known(object, "page_bytes", fit.page_bytes, fit.page_bytes != 0);
	return object;
}

void strips_add_fits(struct json_object *object, const struct description *volume)
{
	struct json_object *array = report_array();

	for (unsigned i = 0; i < strip_zone_count(volume); i++)
		if (!fits(volume, &volume->zones[i]))
			report_append(array, fit_json(i, find_fit(volume, &volume->zones[i])));
	report_add(object, "better_fit", array);
}

static bool chunk_is_too_small(const struct pmraid_info *info, const struct pmraid_zone_info *zone)
{
	uint64_t used = zone->row_bytes / info->page_bytes * zone->fragment_bytes;

	return info->chunk_bytes - used > info->chunk_bytes / MOST_TAIL_SHARE;
}

static void warn_of_misfit(const struct description *volume, unsigned index)
{
	const struct pmraid_zone_info *zone = &volume->zones[index];
	double percent = padding_percent(strips_padding_bytes(volume, zone), zone->size_bytes);
	struct phrase label = zone_label(volume, index);
	struct phrase fit = fit_phrase(find_fit(volume, zone));

	if (percent > MUCH_PADDING_PERCENT)
		complain("warning: %spadding costs %.1f%% of the capacity; %s would need none%s",
			 label.text, percent, fit.text,
			 chunk_is_too_small(&volume->info, zone)
				 ? ", and leaving --chunk out would need less"
				 : "");
	if (zone->fragment_bytes % MEDIA_BYTES)
		complain("warning: %sfragments of %" PRIu64
			 " bytes are not multiples of the %" PRIu64
			 " that Optane writes at once, which slows it; %s would fit",
			 label.text, zone->fragment_bytes, MEDIA_BYTES, fit.text);
}

void strips_warn(const struct description *volume, const struct advice *advice)
{
	bool may_split = advice->found && advice->better.placement == PMRAID_PLACE_PER_NODE;

	for (unsigned i = 0; i < strip_zone_count(volume); i++) {
		int nodes = __builtin_popcountll(volume->zones[i].node_mask);

		warn_of_misfit(volume, i);
		if (nodes > 1)
			complain("warning: %sthe members are on %d NUMA nodes, and every page is "
				 "spread over all members, so no thread writes one locally; %s, or "
				 "leave --page-size out",
				 zone_label(volume, i).text, nodes,
				 may_split ? "add --placement per-node"
					   : "use the members of one node");
	}
}

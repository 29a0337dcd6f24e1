/* SPDX-License-Identifier: BSD-3-Clause */
#include "advice.h"

#include <stdio.h>

#include "locality.h"
#include "names.h"
#include "report.h"
#include "size.h"
#include "timeout.h"

static int locality_of(const struct pmraid_info *info)
{
	return info->local_read_percent + info->local_write_percent;
}

struct advice advice_find(const char *const members[], size_t count,
			  const struct pmraid_create_opts *opts, const struct pmraid_info *chosen)
{
	static const enum pmraid_placement placements[] = { PMRAID_PLACE_PER_NODE,
							    PMRAID_PLACE_ACROSS_NODES,
							    PMRAID_PLACE_AS_GIVEN };
	struct advice advice = { .better = *chosen };
	struct pmraid_create_opts trial = *opts;

	if (chosen->local_read_percent < 0 || chosen->local_write_percent == 100)
		return advice;
	trial.flags |= PMRAID_CREATE_DRY_RUN;
	for (size_t i = 0; i < sizeof(placements) / sizeof(placements[0]); i++) {
		struct pmraid_info info = { .sz = sizeof(info) };
		struct pmraid *vol;

		trial.placement = placements[i];
		if (trial.placement == chosen->placement ||
		    create_with_timeout(&vol, members, count, &trial))
			continue;
		if (!pmraid_get_info(vol, &info) &&
		    locality_of(&info) > locality_of(&advice.better))
			advice = (struct advice){ true, info };
		(void)pmraid_close(vol);
	}
	return advice;
}

void advice_print(const struct advice *advice, const struct pmraid_info *chosen)
{
	const struct pmraid_info *better = &advice->better;

	if (!advice->found)
		return;
	printf("\nWith --placement %s, %d%% of reads and %d%% of writes would be local.\n",
	       or_unknown(placement_name(better->placement)), better->local_read_percent,
	       better->local_write_percent);
	if (better->size_bytes < chosen->size_bytes)
		printf("It would hold %s less: %s.\n",
		       size_short(chosen->size_bytes - better->size_bytes).text,
		       size_short(better->size_bytes).text);
	if (better->tolerates < chosen->tolerates)
		printf("It would survive the loss of any %u member%s, not %u.\n", better->tolerates,
		       better->tolerates == 1 ? "" : "s", chosen->tolerates);
	if (better->size_bytes >= chosen->size_bytes && better->tolerates >= chosen->tolerates)
		puts("It would hold no less, and survive the loss of as many members.");
	if (better->placement == PMRAID_PLACE_PER_NODE && better->tolerates)
		puts("A zone's copies or parity would all be on one node, and be lost with that "
		     "node.");
}

void advice_add(struct json_object *object, const struct advice *advice)
{
	struct json_object *better = NULL;

	if (advice->found) {
		better = report_object();
		report_add_string(better, "placement", placement_name(advice->better.placement));
		locality_add_shares(better, &advice->better);
		report_add_number(better, "size_bytes", advice->better.size_bytes);
		report_add_number(better, "tolerates", advice->better.tolerates);
	}
	report_add(object, "better_placement", better);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Accidents that are aimed at a map. Those with poison are in accidents_media.c. */
#include "kill.h"
#include "maps.h"
#include "outages.h"
#include "report.h"
#include "workers.h"
#include "writer.h"

#define DEGRADED_LOADS 48

/* The workers go on writing what they load, so the stand-ins must follow. */
void lose_under_the_map(const struct outage *outage)
{
	unsigned loads;

	(pick(2) ? fail_slot : cut_at_a_page)(outage);
	loads = shared->counts.map_reads + DEGRADED_LOADS;
	await(shared->counts.map_reads >= loads);
}

/* The slow rate keeps the resync going while there is no map, and then under the next one. */
void map_during_the_resync(const struct outage *outage)
{
	(void)outage;
	must(pmraid_limit_rate(writer.vol, SLOW_BYTES_PER_SECOND));
	unmap();
	await_traffic();
	if (!volume_info(writer.vol).resync_bytes)
		report(FOUND_WRONG_STATE, "an unmap has left nothing to resync");
	map_as(PMRAID_MAP_WRITE);
	workers_hurry(true);
	kill_point(MOMENT_AFTER_ACCIDENT);
	must(pmraid_limit_rate(writer.vol, 0));
	await(!volume_info(writer.vol).resync_bytes);
	workers_hurry(false);
}

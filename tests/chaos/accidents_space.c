/* SPDX-License-Identifier: BSD-3-Clause */
/* A file system that fills up under members that have holes. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "kill.h"
#include "outages.h"
#include "report.h"
#include "tmpfs.h"
#include "workers.h"
#include "writer.h"

#define LONGEST_SHORTAGE_US 20000

/* Only a page of zeros can become a hole, and the workers write all over a hot spot. */
static void make_holes(void)
{
	uint64_t offset = shared->hot[pick(HOT_SPOTS)];
	uint64_t slots = pick(2) ? SLOT(pick(slot_count())) : SLOT(slot_count()) - 1;
	struct pmraid_extent first = { .sz = sizeof(first) };

	must(pmraid_zero(writer.vol, HOT_BYTES, offset, 0));
	memset(shared->model + offset, 0, HOT_BYTES);
	must(pmraid_locate(writer.vol, offset + HOT_BYTES / 2, &first));
	for_each_bit (slot, slots | SLOT(first.slot)) {
		int fd = assert_sys(open(path_of(slot).text, O_RDWR | O_CLOEXEC));

		note("making holes in slot %u", slot);
		dig_holes(fd, member_info(writer.vol, slot).data_offset);
		close(fd);
	}
}

void make_room(void)
{
	tmpfs_limit(shared->top.text, TMPFS_BYTES);
	note("there is room again");
}

/* Nothing is lost and no member fails. A worker repeats a call that is refused until it works. */
void fill_the_file_system(const struct outage *outage)
{
	unsigned refusals = shared->counts.refusals;

	(void)outage;
	writer.allowed_events = EVENT(NO_SPACE);
	kill_hold();
	workers_stop();
	make_holes();
	shared->full = true;
	tmpfs_limit(shared->top.text, 0);
	workers_start();
	kill_release();

	workers_hurry(true);
	await(shared->counts.refusals != refusals);
	kill_point(MOMENT_AFTER_ACCIDENT);
	nap_us(pick(LONGEST_SHORTAGE_US));
	make_room();
	workers_hurry(false);
	workers_stop(); /* Each worker has then finished the call that was refused. */
	shared->full = false;
	workers_start();
}

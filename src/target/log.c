/* SPDX-License-Identifier: BSD-3-Clause */
/* What a target tells its operator. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/system.h"
#include "target/target.h"

#define BURST 10

void target_log(struct pmraid_target *target, const char *format, ...)
{
	char message[PMRAID_MESSAGE_BYTES];
	va_list args;

	if (!target->log)
		return;
	va_start(args, format);
	(void)vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	target->log(target->log_arg, message);
}

void target_log_refusal(struct pmraid_target *target, const char *peer, const char *why)
{
	uint64_t now = monotonic_ns();

	if (target->refusals_ns >= now + BURST * SECOND_NS) {
		target->unlogged++;
		return;
	}
	target->refusals_ns = max64(target->refusals_ns, now) + SECOND_NS;
	if (target->unlogged)
		target_log(target, "%" PRIu64 " more refusals were not logged", target->unlogged);
	target->unlogged = 0;
	target_log(target, "refused %s: %s", peer, why);
}

void target_check_member(struct pmraid_target *target)
{
	struct served *served = &target->served;

	served_check(served);
	if (served->member && served_is_lost(served) && !target->loss_logged)
		target_log(target, "%s %s", served->path, served->member->damage.cause);
	target->loss_logged = served_is_lost(served);
}

const char *status_text(enum wire_status status)
{
	static const char *const texts[STATUS_COUNT] = {
		[STATUS_OK] = "all is well",
		[STATUS_BUSY] = "the member is in use",
		[STATUS_RESERVED] = "the member is reserved for another initiator",
		[STATUS_SUPERSEDED] = "the member has been taken over",
		[STATUS_NO_VOLUME] = "the member is no volume's",
		[STATUS_MEMBER_LOST] = "the member is lost",
		[STATUS_POISON] = "a write met poison",
		[STATUS_NO_SPACE] = "the member's file system is full",
		[STATUS_PAGE_CACHE] = "the appliance method cannot make the page cache durable",
		[STATUS_DDIO] = "the appliance method needs eADR, or DDIO to be declared off",
		[STATUS_CANNOT_REGISTER] =
			"the member cannot be registered for the appliance method",
		[STATUS_MEMLOCK] =
			"the appliance method needs a memlock limit above the member's size",
		[STATUS_BAD_REQUEST] = "it broke the protocol",
		[STATUS_UNREADABLE] = "a read met poison",
	};

	return texts[status];
}

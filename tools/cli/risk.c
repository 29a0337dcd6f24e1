/* SPDX-License-Identifier: BSD-3-Clause */
#include "risk.h"

#include <stdio.h>
#include <string.h>

#include "message.h"
#include "report.h"

#define VOLATILE "volatile memory, which loses its data at a reboot or power cut"
#define EMULATED "a memmap= region is DRAM, which loses its data with the power"
#define SHARING                                                                                    \
	"on a shared module, whose failure would take several members of a group at once; use "    \
	"namespaces that are not interleaved"
#define PAGED                                                                                      \
	"not on a DAX mount as the others are, so every write waits for msync; is its file "       \
	"system "                                                                                  \
	"mounted?"

/* Says something of the members in @slots, or if there are none, of the spare at @path. */
typedef void tell_fn(uint64_t slots, const char *path, const char *risk);

static void warn(uint64_t slots, const char *path, const char *risk)
{
	if (slots)
		complain("warning: %s: %s", slots_text(slots).text, risk);
	else if (path)
		complain("warning: spare %s: %s", path, risk);
}

static void print(uint64_t slots, const char *path, const char *risk)
{
	if (slots)
		report_field("Caveat", "%s: %s", slots_text(slots).text, risk);
	else if (path)
		report_field("Caveat", "spare %s: %s", path, risk);
}

static uint64_t mask_of(unsigned slot)
{
	return slot < PMRAID_MAX_MEMBERS ? UINT64_C(1) << slot : 0;
}

static bool is_volatile(const struct pmraid_member_info *member)
{
	return !member->emulated && member->persistence == PMRAID_PERSISTENCE_VOLATILE;
}

struct standard risk_standard(const struct description *volume)
{
	bool durable = false, dax = false, paged = false;

	for (unsigned i = 0; i < volume->info.member_count; i++) {
		const struct pmraid_member_info *member = &volume->members[i];

		durable |= member->persistence != PMRAID_PERSISTENCE_UNKNOWN && !member->emulated &&
			   !is_volatile(member);
		dax |= member->persistence == PMRAID_PERSISTENCE_DAX;
		paged |= member->persistence == PMRAID_PERSISTENCE_PAGE;
	}
	return (struct standard){ durable, dax && !paged };
}

void risk_warn(const struct description *volume)
{
	bool durable = risk_standard(volume).durable;
	uint64_t in_ram = 0;
	uint64_t emulated = 0;
	uint64_t sharing = 0;

	for (unsigned i = 0; i < volume->info.member_count; i++) {
		const struct pmraid_member_info *member = &volume->members[i];
		uint64_t bit = UINT64_C(1) << i;

		in_ram |= is_volatile(member) ? bit : 0;
		emulated |= member->emulated ? bit : 0;
		sharing |= member->shares_module ? bit : 0;
	}
	warn(in_ram, NULL, VOLATILE);
	warn(emulated, NULL, EMULATED);
	warn(sharing, NULL, SHARING);
	for (unsigned i = 0; durable && i < volume->info.spare_count; i++) {
		const struct pmraid_member_info *spare = &volume->spares[i];

		if (spare->emulated || is_volatile(spare))
			warn(0, spare->path, spare->emulated ? EMULATED : VOLATILE);
	}
}

/* Members that have the same caveat share a line. */
static void tell_caveats(const struct description *volume, tell_fn *tell)
{
	uint64_t told = 0;

	for (unsigned i = 0; i < volume->info.member_count; i++) {
		const char *caveat = volume->members[i].caveat;
		uint64_t slots = 0;

		if (!caveat[0] || told & mask_of(i))
			continue;
		for (unsigned other = i; other < volume->info.member_count; other++)
			slots |= strcmp(volume->members[other].caveat, caveat) ? 0 : mask_of(other);
		told |= slots;
		tell(slots, NULL, caveat);
	}
	for (unsigned i = 0; i < volume->info.spare_count; i++)
		if (volume->spares[i].caveat[0])
			tell(0, volume->spares[i].path, volume->spares[i].caveat);
}

void risk_warn_of_caveats(const struct description *volume)
{
	tell_caveats(volume, warn);
}

void risk_print_caveats(const struct description *volume)
{
	tell_caveats(volume, print);
}

void risk_warn_joining(struct standard standard, const struct pmraid_examination *member)
{
	/* Even on emulated persistent memory, tmpfs is a step down: it is lost at any reboot. */
	if (member->persistence == PMRAID_PERSISTENCE_VOLATILE &&
	    (standard.durable || standard.direct))
		warn(mask_of(member->slot), member->path, VOLATILE);
	if (member->persistence == PMRAID_PERSISTENCE_PAGE && standard.direct)
		warn(mask_of(member->slot), member->path, PAGED);
}

void risk_warn_joined(struct standard standard, const struct pmraid_member_info *member)
{
	if (member->emulated && standard.durable)
		warn(mask_of(member->slot), member->path, EMULATED);
	if (member->shares_module)
		warn(mask_of(member->slot) | member->shares_module, member->path, SHARING);
	if (member->caveat[0])
		warn(mask_of(member->slot), member->path, member->caveat);
}

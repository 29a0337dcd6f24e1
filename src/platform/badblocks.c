/* SPDX-License-Identifier: BSD-3-Clause */
#include "platform/badblocks.h"

#include <errno.h>
#include <ndctl/libndctl.h>

#include "base/bits.h"
#include "platform/namespace.h"

struct clearing {
	struct ndctl_bus *bus;
	uint64_t offset, len;
};

int badblocks_visit(struct ndctl_namespace *namespace, bad_range_fn *visit, void *context)
{
	struct ndctl_region *region = ndctl_namespace_get_region(namespace);
	struct ndctl_dax *dax = ndctl_namespace_get_dax(namespace);
	struct badblock *bad = ndctl_region_get_first_badblock(region);
	uint64_t base, start, end;
	int err = 0;

	if (!bad)
		return 0;
	if (!namespace_can_locate_bad_blocks(namespace))
		return -EACCES;
	base = ndctl_region_get_resource(region);
	start = ndctl_dax_get_resource(dax);
	end = start + ndctl_dax_get_size(dax);
	for (; bad && !err; bad = ndctl_region_get_next_badblock(region)) {
		uint64_t from = base + bad->offset * SECTOR_BYTES;
		uint64_t to = min64(from + bad->len * SECTOR_BYTES, end);

		from = max64(from, start);
		if (from < to)
			err = visit(&(struct bad_range){ from - start, to - from, from }, context);
	}
	return err;
}

static int submit(struct ndctl_cmd *command)
{
	int err = command ? ndctl_cmd_submit_xlat(command) : -EOPNOTSUPP;

	return err > 0 ? 0 : err;
}

/* The firmware clears in units of its own, and none of those may reach outside the range. */
static int clear_addresses(struct ndctl_bus *bus, uint64_t address, uint64_t len)
{
	struct ndctl_cmd *limits = ndctl_bus_cmd_new_ars_cap(bus, address, len);
	struct ndctl_cmd *clear = NULL;
	int err = submit(limits);

	if (!err) {
		/* libndctl refuses a range that is not whole units. */
		clear = ndctl_bus_cmd_new_clear_error(address, len, limits);
		err = submit(clear);
	}
	if (!err && ndctl_cmd_clear_error_get_cleared(clear) < len)
		err = -EIO;
	ndctl_cmd_unref(clear);
	ndctl_cmd_unref(limits);
	return err;
}

static int clear_overlap(const struct bad_range *range, void *context)
{
	const struct clearing *clearing = context;
	uint64_t start = max64(range->offset, clearing->offset);
	uint64_t end = min64(range->offset + range->len, clearing->offset + clearing->len);

	if (start >= end)
		return 0;
	return clear_addresses(clearing->bus, range->address + (start - range->offset),
			       end - start);
}

int badblocks_clear(const char *device, uint64_t offset, uint64_t len)
{
	struct ndctl_namespace *namespace;
	struct ndctl_ctx *context = NULL;
	int err = namespace_new_context(&context);

	if (err)
		return err;
	namespace = namespace_look_up(context, device);
	if (namespace)
		err = badblocks_visit(
			namespace, clear_overlap,
			&(struct clearing){ ndctl_namespace_get_bus(namespace), offset, len });
	ndctl_unref(context);
	return err;
}

/* SPDX-License-Identifier: BSD-3-Clause */
#include "batch.h"

#include <errno.h>

#include "blockdev/blocks.h"
#include "failures.h"

/* Extents that wait for one pmraid_writev(). */
struct extents {
	unsigned flags, count;
	struct pmraid_iov iov[QUEUE_DEPTH];
};

static bool moves_data(const struct request *request)
{
	return request->op == UBLK_IO_OP_READ || request->op == UBLK_IO_OP_WRITE;
}

/*
 * The block layer has a meaning for few errors. It would take ENOMEM for a request to try again
 * later, which a finished one never is.
 */
static void finish(struct request *request, const char *kind, int err)
{
	if (err) {
		failures_add(kind, request->len, request->offset, pmraid_errormsg());
		request->result = err == -ENOSPC ? -ENOSPC : -EIO;
	} else {
		request->result = moves_data(request) ? (int)request->len : 0;
	}
}

static int read_together(const struct target *target, struct request *const reads[], unsigned count)
{
	struct pmraid_read_iov iov[QUEUE_DEPTH];

	if (count == 1)
		return pmraid_read(target->vol, reads[0]->buf, reads[0]->len, reads[0]->offset);
	for (unsigned i = 0; i < count; i++)
		iov[i] = (struct pmraid_read_iov){ reads[i]->offset, reads[i]->buf, reads[i]->len };
	return pmraid_readv(target->vol, iov, count);
}

static int write_extents(const struct target *target, struct extents *extents)
{
	unsigned count = extents->count;

	extents->count = 0;
	return count ? pmraid_writev(target->vol, extents->iov, count, extents->flags) : 0;
}

/* The next write that a request needs, once @done bytes of it are written. */
static struct slice next_slice(const struct target *target, const struct request *request,
			       uint64_t done)
{
	if (!target->atomic)
		return (struct slice){ request->len - done, 0 };
	return blocks_first_slice(&target->info, request->offset + done, request->len - done);
}

static int write_together(const struct target *target, struct request *const writes[],
			  unsigned count)
{
	struct extents plain, atomic;
	int err = 0;

	plain.flags = plain.count = atomic.count = 0;
	atomic.flags = PMRAID_WRITE_ATOMIC_EACH;
	for (unsigned i = 0; i < count; i++) {
		const struct request *request = writes[i];

		for (uint64_t done = 0; !err && done < request->len;) {
			struct slice slice = next_slice(target, request, done);
			struct extents *extents = slice.flags ? &atomic : &plain;

			if (extents->count == QUEUE_DEPTH)
				err = write_extents(target, extents);
			extents->iov[extents->count++] =
				(struct pmraid_iov){ request->offset + done, request->buf + done,
						     slice.len };
			done += slice.len;
		}
	}
	if (!err)
		err = write_extents(target, &plain);
	return err ? err : write_extents(target, &atomic);
}

/*
 * The library fails a batch as a whole, for one bad extent or for two writes that overlap. Each
 * request is then made again by itself, which does no harm to one that was done.
 */
static void serve_together(const struct target *target, struct request *const requests[],
			   unsigned count, const char *kind,
			   int (*together)(const struct target *, struct request *const[],
					   unsigned))
{
	int err = count ? together(target, requests, count) : 0;

	for (unsigned i = 0; i < count; i++)
		finish(requests[i], kind,
		       err && count > 1 ? together(target, &requests[i], 1) : err);
}

static int zero(const struct target *target, const struct request *request)
{
	if (target->atomic)
		return blocks_write(target->vol, &target->info, NULL, request->len,
				    request->offset);
	return pmraid_zero(target->vol, request->len, request->offset, 0);
}

void batch_serve(const struct target *target, struct request requests[], unsigned count)
{
	struct request *reads[QUEUE_DEPTH], *writes[QUEUE_DEPTH];
	unsigned read_count = 0, write_count = 0;

	for (struct request *request = requests; request < requests + count; request++) {
		if (moves_data(request) && request->len > MOST_REQUEST_BYTES) {
			failures_add("request", request->len, request->offset,
				     "it is longer than the device allows");
			request->result = -EIO;
		} else if (request->op == UBLK_IO_OP_READ) {
			reads[read_count++] = request;
		} else if (request->op == UBLK_IO_OP_WRITE) {
			writes[write_count++] = request;
		} else if (request->op == UBLK_IO_OP_WRITE_ZEROES ||
			   request->op == UBLK_IO_OP_DISCARD) {
			finish(request, "zeroing", zero(target, request));
		} else {
			/*
			 * Every write that has finished is durable, so a flush has nothing to do.
			 */
			request->result = request->op == UBLK_IO_OP_FLUSH ? 0 : -EOPNOTSUPP;
		}
	}
	serve_together(target, reads, read_count, "read", read_together);
	serve_together(target, writes, write_count, "write", write_together);
}

// SPDX-License-Identifier: BSD-3-Clause
#include "batches.h"

#include <stdlib.h>

#include "cli/message.h"

static struct batches batches_of(const struct subject *subject, const struct workload *workload)
{
	return (struct batches){
		.subject = *subject,
		.call_requests = workload->batch ? workload->batch : 1,
		.request_extents = 1,
		.flags = workload->flags,
	};
}

/* Records come in turn from two copies of the data, so that no two are adjacent in memory. */
void batches_init_writes(struct batches *batches, const struct subject *subject,
			 const struct plan *plan, size_t first, size_t count)
{
	struct pmraid_iov *next;
	size_t len;

	*batches = batches_of(subject, &plan->workload);
	if (plan->workload.records && subject->ops->writev)
		batches->request_extents = plan->workload.records;
	len = plan->workload.request_bytes / batches->request_extents;
	next = must_have(calloc(count * batches->request_extents + 1, sizeof(*next)));
	batches->writes = next;
	for (size_t i = first; i < first + count; i++) {
		const struct request *request = &plan->requests[i];

		for (size_t part = 0; part < batches->request_extents; part++) {
			const unsigned char *data =
				part % 2 ? plan_twin(plan, request->data) : request->data;

			*next++ = (struct pmraid_iov){ request->offset + part * len,
						       data + part * len, len };
		}
	}
}

void batches_init_reads(struct batches *batches, const struct subject *subject,
			const struct plan *plan, size_t first, size_t count)
{
	size_t len = plan->workload.request_bytes;

	*batches = batches_of(subject, &plan->workload);
	batches->buffer = buffer_new(batches->call_requests * len);
	batches->reads = must_have(calloc(count + 1, sizeof(*batches->reads)));
	for (size_t i = 0; i < count; i++)
		batches->reads[i] = (struct pmraid_read_iov){
			plan->requests[first + i].offset,
			batches->buffer + i % batches->call_requests * len, len
		};
}

void batches_free(struct batches *batches)
{
	free(batches->writes);
	free(batches->reads);
	free(batches->buffer);
}

static int write_all(struct subject subject, const struct pmraid_iov *iov, size_t count,
		     unsigned flags)
{
	int err = 0;

	if (subject.ops->writev)
		return subject.ops->writev(subject.state, iov, count, flags);
	for (size_t i = 0; i < count && !err; i++)
		err = subject.ops->write(subject.state, iov[i].buf, iov[i].len, iov[i].offset,
					 flags);
	return err;
}

static int read_all(struct subject subject, const struct pmraid_read_iov *iov, size_t count)
{
	int err = 0;

	if (subject.ops->readv)
		return subject.ops->readv(subject.state, iov, count);
	for (size_t i = 0; i < count && !err; i++)
		err = subject.ops->read(subject.state, iov[i].buf, iov[i].len, iov[i].offset);
	return err;
}

int batches_call(const struct batches *batches, size_t at, size_t count)
{
	if (batches->reads)
		return read_all(batches->subject, batches->reads + at, count);
	return write_all(batches->subject, batches->writes + at * batches->request_extents,
			 count * batches->request_extents, batches->flags);
}

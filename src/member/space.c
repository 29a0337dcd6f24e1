/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/space.h"

#include "member/backend.h"

int member_check_space(struct member *const members[], size_t count)
{
	int err = 0;

	for (size_t i = 0; i < count && !err; i++)
		if (members[i]->ops->check_space)
			err = members[i]->ops->check_space(members + i, count - i);
	return err;
}

int member_allocate(struct member *member)
{
	return member->ops->allocate ? member->ops->allocate(member) : 0;
}

int member_allocate_metadata(struct member *member)
{
	return member->ops->allocate_metadata ? member->ops->allocate_metadata(member) : 0;
}

bool member_is_sparse(const struct member *member)
{
	return member->ops->is_sparse && member->ops->is_sparse(member);
}

uint64_t member_next_hole(const struct member *member, uint64_t offset)
{
	return member->ops->next_hole ? member->ops->next_hole(member, offset)
				      : max64(offset, member->bytes);
}

uint64_t member_next_data(const struct member *member, uint64_t offset)
{
	return member->ops->next_data ? member->ops->next_data(member, offset) : offset;
}

enum page_space member_reserve_page(struct member *member, uint64_t offset, bool to_store)
{
	return member->ops->reserve_page ? member->ops->reserve_page(member, offset, to_store)
					 : PAGE_OTHER_FAULT;
}

int member_cover_page(struct member *member, uint64_t offset, const void *bytes)
{
	return member->ops->cover_page(member, offset, bytes);
}

int member_uncover_page(struct member *member, uint64_t offset)
{
	return member->ops->uncover_page(member, offset);
}

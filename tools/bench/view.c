// SPDX-License-Identifier: BSD-3-Clause
#include "view.h"

int view_open(struct view *view, const struct subject *subject, enum access access, uint64_t bytes)
{
	view->ops = *subject->ops;
	view->subject = (struct subject){ &view->ops, subject->state };
	return view->ops.map ? view->ops.map(subject->state, access, bytes, &view->ops) : 0;
}

int view_close(const struct view *view)
{
	return view->ops.unmap ? view->ops.unmap(view->subject.state) : 0;
}

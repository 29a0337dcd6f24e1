/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * libibverbs and librdmacm, loaded for the first connection, so that other programs never pay for
 * them.
 */
#ifndef FABRIC_VERBS_LIBRARY_H
#define FABRIC_VERBS_LIBRARY_H

#include <rdma/rdma_cma.h>

/* Posting and polling are inline, and go through the device's own table. */
#define VERBS_CALLS(X)                                                                             \
	X(ibv_ack_cq_events)                                                                       \
	X(ibv_alloc_pd)                                                                            \
	X(ibv_close_device)                                                                        \
	X(ibv_create_comp_channel)                                                                 \
	X(ibv_create_cq)                                                                           \
	X(ibv_create_qp)                                                                           \
	X(ibv_dealloc_pd)                                                                          \
	X(ibv_dereg_mr)                                                                            \
	X(ibv_destroy_comp_channel)                                                                \
	X(ibv_destroy_cq)                                                                          \
	X(ibv_destroy_qp)                                                                          \
	X(ibv_get_cq_event)                                                                        \
	X(ibv_modify_qp)                                                                           \
	X(ibv_open_device)                                                                         \
	X(ibv_query_device)                                                                        \
	X(ibv_reg_mr_iova2)                                                                        \
	X(rdma_accept)                                                                             \
	X(rdma_ack_cm_event)                                                                       \
	X(rdma_bind_addr)                                                                          \
	X(rdma_connect)                                                                            \
	X(rdma_create_event_channel)                                                               \
	X(rdma_create_id)                                                                          \
	X(rdma_destroy_event_channel)                                                              \
	X(rdma_destroy_id)                                                                         \
	X(rdma_disconnect)                                                                         \
	X(rdma_establish)                                                                          \
	X(rdma_get_cm_event)                                                                       \
	X(rdma_init_qp_attr)                                                                       \
	X(rdma_listen)                                                                             \
	X(rdma_migrate_id)                                                                         \
	X(rdma_reject)                                                                             \
	X(rdma_resolve_addr)                                                                       \
	X(rdma_resolve_route)                                                                      \
	X(rdma_set_option)

extern struct verbs_calls {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declarator */
#define VERBS_POINTER(name) __typeof__(name) *name;
	VERBS_CALLS(VERBS_POINTER)
#undef VERBS_POINTER
} verbs;

/* Fills `verbs`, once. Return: 0 or -ENOTSUP. */
int verbs_load(void);

#endif

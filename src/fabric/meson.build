# SPDX-License-Identifier: BSD-3-Clause
fabric_sources = []
verbs_sources = []
if have_rdma
  fabric_sources = files(
    'address.c',
    'handshake.c',
    'wire.c',
  )
  # Apart from the rest, so that a test can bring a fabric of its own.
  verbs_sources = files(
    'verbs_connect.c',
    'verbs_library.c',
    'verbs_link.c',
    'verbs_listen.c',
    'verbs_post.c',
  )
endif

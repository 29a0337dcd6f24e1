# SPDX-License-Identifier: BSD-3-Clause
if not have_rdma
  subdir_done()
endif

executable('witness', 'witness.c', 'journal.c', dependencies: public_test)
executable('poison', 'poison.c')
executable('processes', 'processes.c', dependencies: [far_dep, public_test])
executable('reconnections', 'reconnections.c', dependencies: [far_dep, public_test])
executable('round_trips', 'round_trips.c',
  link_args: ['-Wl,--wrap=link_send', '-Wl,--wrap=link_put', '-Wl,--wrap=link_poll'],
  dependencies: [far_dep, internal_dep])

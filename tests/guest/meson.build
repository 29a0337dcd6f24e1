# SPDX-License-Identifier: BSD-3-Clause
# The guest is not a meson test: tests/guest/run boots it.
executable('map_faults', 'map_faults.c', dependencies: pmraid_dep)
executable('device_faults', 'device_faults.c', 'faults.c', dependencies: [support_dep, pmraid_dep])
executable('bad_blocks', 'bad_blocks.c', 'faults.c', dependencies: [support_dep, internal_dep])
executable('member_health', 'member_health.c', dependencies: internal_dep)
executable('bound_threads', 'bound_threads.c',
  dependencies: [pmraid_dep, dependency('numa'), dependency('threads')])

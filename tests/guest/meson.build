# SPDX-License-Identifier: BSD-3-Clause
# The guest is not a meson test: tests/guest/run boots it.
subdir('rdma')

executable('map_faults', 'map_faults.c', dependencies: pmraid_dep)
executable('device_faults', 'device_faults.c', 'faults.c', dependencies: [support_dep, pmraid_dep])
executable('bad_blocks', 'bad_blocks.c', 'faults.c', dependencies: [support_dep, internal_dep])
executable('member_health', 'member_health.c', dependencies: internal_dep)
executable('bound_threads', 'bound_threads.c',
  dependencies: [pmraid_dep, dependency('numa'), dependency('threads')])
executable('member_flush', 'member_flush.c', dependencies: internal_dep)
executable('map_poison', 'map_poison.c', 'faults.c', dependencies: [support_dep, pmraid_dep])
executable('redundant_maps', 'redundant_maps.c', 'faults.c',
  dependencies: [injury_test, dependency('numa')])

firmware_wraps = []
foreach name : ['bus_cmd_new_ars_cap', 'bus_cmd_new_clear_error', 'cmd_submit_xlat',
    'cmd_clear_error_get_cleared', 'cmd_unref']
  firmware_wraps += '-Wl,--wrap=ndctl_' + name
endforeach
executable('clear_device', 'clear_device.c', link_args: firmware_wraps, dependencies: internal_dep)

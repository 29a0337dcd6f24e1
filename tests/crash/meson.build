# SPDX-License-Identifier: BSD-3-Clause
sanitized = get_option('b_sanitize') != 'none'

# The simulator has one thread, so there is nothing in it for the thread sanitizer.
if get_option('b_sanitize') != 'thread'
  simulated_sources = []
  foreach source : core_sources
    if source not in [base_sources, cpu_sources]
      simulated_sources += source
    endif
  endforeach

  simulated_sources += rdma_sources
  if have_rdma
    simulated_sources += files('rdma/network.c', 'rdma/hosts.c', 'rdma/proofs.c', 'rdma/takeovers.c')
  endif

  # The library over the recorder, and the simulator. The tests in engines/ link it too.
  simulator_args = ['-DPMRAID_RECORD'] + (sanitized ? ['-DCRASH_SANITIZED'] : [])
  simulator_lib = static_library('simulator', simulated_sources,
    files('batches.c', 'cases.c', 'corruptions.c', 'empty_slots.c', 'errand_findings.c',
      'errand_spares.c', 'errand_torn.c', 'errand_torn_rescue.c', 'errand_trust.c', 'errands.c',
      'explore.c', 'faults.c', 'flights.c', 'images.c', 'intents.c', 'links.c', 'map_trials.c',
      'map_workloads.c', 'maps.c', 'members.c', 'oracle.c', 'outages.c', 'pages.c', 'primaries.c',
      'recorder.c', 'repairs.c', 'rescues.c', 'sectors.c', 'shape_checks.c', 'shape_scenes.c',
      'shapes.c', 'shortages.c', 'trials.c', 'workloads.c'),
    c_args: simulator_args,
    include_directories: src_include,
    dependencies: [support_dep, library_deps],
    pic: false)
  simulator_dep = declare_dependency(link_whole: simulator_lib,
    link_with: recorded_kernels,
    link_args: '-Wl,--wrap=gethostname',
    compile_args: simulator_args,
    include_directories: [src_include, include_directories('.')],
    dependencies: [support_dep, library_deps])

  crash_exe = executable('test_crash', 'test_crash.c', 'fences.c', dependencies: simulator_dep,
    c_args: have_rdma ? ['-DCRASH_RDMA'] : [])

  # Poisoning each allocation would add a quarter to the time: every state is a new open.
  crash_env = ['MALLOC_PERTURB_=0']
  test('crash', crash_exe, env: crash_env, suite: 'crash', timeout: 240, priority: 10)
  test('crash-batches', crash_exe, args: 'batches', env: crash_env, suite: 'crash', timeout: 240,
    priority: 9)
  test('crash-strips', crash_exe, args: 'strips', env: crash_env, suite: 'crash', timeout: 240,
    priority: 9)
  test('crash-checksums', crash_exe, args: 'checksums', env: crash_env, suite: 'crash',
    timeout: 240, priority: 9)
  test('crash-maps', crash_exe, args: 'maps', env: crash_env, suite: 'crash', timeout: 240,
    priority: 9)
  test('crash-rescue', crash_exe, args: 'rescue', env: crash_env, suite: 'crash', timeout: 240,
    priority: 9)
  test('crash-shapes', crash_exe, args: 'shapes', env: crash_env, suite: 'crash', timeout: 240,
    priority: 9)
  test('crash-errands', crash_exe, args: 'errands', env: crash_env, suite: 'crash', timeout: 240,
    priority: 9)
  if have_rdma
    test('crash-rdma', crash_exe, args: 'rdma', env: crash_env, suite: 'crash', timeout: 600,
      priority: 9)
  endif
  if not sanitized
    test('crash-fences', crash_exe, args: 'fences', env: crash_env, suite: 'crash', timeout: 240,
      priority: 9)
  endif
endif

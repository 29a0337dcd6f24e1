# SPDX-License-Identifier: BSD-3-Clause
volumes_dir = meson.current_source_dir() / 'volumes'
samples_dep = declare_dependency(
  link_with: static_library('samples', 'archive.c', 'samples.c',
    c_args: '-DVOLUMES_DIR="@0@"'.format(volumes_dir),
    dependencies: support_dep),
  dependencies: [support_dep, pmraid_dep])

test('old_volumes_still_work',
  executable('test_volumes', 'test_volumes.c', dependencies: samples_dep),
  suite: 'compat',
  timeout: 120)
test('old_volumes_keep_their_records',
  executable('test_stories', 'test_stories.c', dependencies: [samples_dep, injury_dep]),
  suite: 'compat',
  timeout: 120)
run_target('add-volumes',
  command: executable('make_volumes', 'make_volumes.c', 'stories.c',
    dependencies: [samples_dep, injury_dep]))

if get_option('b_sanitize') == 'none' and not meson.is_cross_build()
  # One test, as the second script uses the release that the first has built.
  test('the_release_refuses_only_later_features', find_program('sh'),
    args: ['-c', '"$1" "$3" "$4" "$5" && "$2" "$4" "$5" "$6"', 'sh',
      files('release_refuses.sh', 'release_opens.sh'), meson.project_source_root(),
      meson.current_build_dir() / 'release', pmraid_exe,
      executable('last_scrub', 'last_scrub.c', dependencies: pmraid_dep)],
    suite: 'compat', timeout: 300)
endif

# The baseline is made of gcc's debugging information.
if cc.get_id() == 'gcc' and get_option('b_sanitize') == 'none' and find_program('abidiff',
    required: get_option('tests')).found()
  # The library again, with types for the sources of its public functions, whatever -g the build has.
  typed_lib = shared_library('pmraid',
    base_sources, io_sources, map_sources, rescue_sources, target_sources, api_sources,
    files('../../src/member/costs.c', '../../src/member/sigbus.c'),
    c_args: ['-g2', '-O0', '-U_FORTIFY_SOURCE'],
    link_args: '-Wl,--version-script=' + version_script,
    link_depends: version_script,
    dependencies: internal_dep,
    version: meson.project_version(),
    build_by_default: false)

  abi = find_program('abi.sh')
  include_dir = meson.project_source_root() / 'include'
  abi_args = [meson.current_source_dir() / 'abi', include_dir, typed_lib, pmraid_shared]
  test('abi_is_compatible_with_each_release', abi, args: ['check', abi_args],
    suite: 'compat', timeout: 60)
  test('abi_check_judges_planted_changes', find_program('abi_planted.sh'),
    args: include_dir / 'libpmraid.h',
    suite: 'compat', timeout: 60)
  run_target('abi-baseline', command: [abi, 'record', abi_args])
endif

# SPDX-License-Identifier: BSD-3-Clause
mapped_dep = declare_dependency(
  link_with: static_library('mapped', 'machine_check.c', 'mapped.c', dependencies: support_dep))
mapped_test = [mapped_dep, injury_test]
# On the pretended machine of tests/volume.
machine_test = [mapped_dep, injury_dep, fake_files_test,
  declare_dependency(sources: files('../volume/machine.c'), link_args: machine_wraps)]

map_tests = {
  'accidents': mapped_test,
  'beside': mapped_test,
  'errors': mapped_test,
  'host': mapped_test,
  'map': public_test,
  'model': machine_test,
  'parity': mapped_test,
  'poison': mapped_test,
  'poison_fragile': mapped_test,
  'primary': machine_test,
  'resync': mapped_test,
  'revoked': mapped_test,
  'space': mapped_test,
  'stores': mapped_test,
  'threads': mapped_test,
}
if is_variable('rig_lib')
  map_tests += {'remote': [declare_dependency(link_with: rig_lib), mapped_test]}
endif

foreach name, deps : map_tests
  # At each jump out of a handler on its alternate stack, ASan reads /proc/self/maps.
  test('map-' + name,
    executable('test_' + name, 'test_' + name + '.c',
      c_args: '-DSANITIZED=@0@'.format((get_option('b_sanitize') != 'none').to_int()),
      dependencies: deps),
    env: name == 'map' ? [] : ['ASAN_OPTIONS=use_sigaltstack=0'],
    suite: 'map',
    timeout: 300)
endforeach

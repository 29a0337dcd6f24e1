# SPDX-License-Identifier: BSD-3-Clause
# The examples that check themselves are run from examples/meson.build.
test('linked',
  executable('test_linked', 'test_linked.c',
    c_args: '-DLINKED="@0@"'.format(linked_example.full_path()),
    dependencies: [support_dep, pmraid_dep]),
  env: ['TSAN_OPTIONS=halt_on_error=1 suppressions="@0@/tsan.supp"'.format(meson.current_source_dir())],
  depends: linked_example, suite: 'examples', timeout: 300)

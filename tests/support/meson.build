# SPDX-License-Identifier: BSD-3-Clause
# Only the library's header is used here: each test chooses which build of it to link.
support_lib = static_library('support',
  files('check.c', 'fixture.c', 'model.c', 'process.c', 'rng.c', 'scratch.c'),
  include_directories: public_include,
  dependencies: [cmocka_dep, library_deps])

support_dep = declare_dependency(
  link_with: support_lib,
  include_directories: [public_include, include_directories('.')],
  dependencies: [cmocka_dep, library_deps])

# SPDX-License-Identifier: BSD-3-Clause
# Only the library's header is used here: each test chooses which build of it to link.
support_lib = static_library('support',
  files('check.c', 'fixture.c', 'model.c', 'process.c', 'reads.c', 'reshape.c', 'rng.c',
    'rows.c', 'scratch.c', 'striping.c', 'sums.c'),
  include_directories: public_include,
  dependencies: [cmocka_dep, library_deps])

support_dep = declare_dependency(
  link_with: support_lib,
  include_directories: [public_include, include_directories('.')],
  dependencies: [cmocka_dep, library_deps])

# Faults and accidents. These replace msync, so they stay out of the library that every test links.
injury_lib = static_library('injury', 'corrupt.c', 'inject.c', 'injury.c', 'tamper.c', 'tmpfs.c',
  dependencies: support_dep)
injury_dep = declare_dependency(link_with: injury_lib)

# What a test links: the shared library, that with faults to inject, or the library's own objects.
public_test = [support_dep, pmraid_dep, dependency('threads')]
injury_test = [injury_dep, public_test]
internal_test = [support_dep, internal_dep]

# The library's own objects, with a file backend whose operations the test may replace.
fake_files_test = [declare_dependency(sources: files('fake_files.c')), internal_test]

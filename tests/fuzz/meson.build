# SPDX-License-Identifier: BSD-3-Clause
fuzz_targets = {
  'superblock': 'superblock_decoder_survives_any_bytes',
  'record': 'log_decoders_survive_any_bytes',
  'open': 'open_survives_any_metadata',
}
fuzz_common = static_library('fuzz-common', 'fuzz.c', 'overlay.c', dependencies: internal_dep)
fuzz_seeds = executable('fuzz-seeds', 'seeds.c', link_with: fuzz_common, dependencies: internal_dep)

if cc.get_id() == 'clang' and get_option('b_sanitize').contains('address')
  # The rest comes from the ordinary library: coverage of the kernels would only slow them down.
  fuzz_lib = static_library('pmraid-fuzz',
    base_sources, format_sources, group_sources, volume_sources, meta_sources, io_sources,
    map_sources, assemble_sources,
    c_args: '-fsanitize=fuzzer-no-link',
    include_directories: [public_include, src_include],
    dependencies: library_deps)

  foreach target, promise : fuzz_targets
    fuzzer = executable('fuzz-' + target, 'fuzz_' + target + '.c',
      link_args: '-fsanitize=fuzzer',
      link_whole: fuzz_lib,
      link_with: fuzz_common,
      dependencies: internal_dep)
    test(promise, find_program('run.sh'), args: [target, fuzzer, fuzz_seeds],
      suite: 'fuzz', timeout: 60)
  endforeach
else
  # Compiled in any case, so that the linters see them.
  foreach target, promise : fuzz_targets
    static_library('fuzz-' + target, 'fuzz_' + target + '.c', dependencies: internal_dep)
  endforeach
endif

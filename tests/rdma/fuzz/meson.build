# SPDX-License-Identifier: BSD-3-Clause
rdma_fuzz_targets = {
  'target': 'rdma_target_survives_any_caller',
  'initiator': 'rdma_initiator_survives_any_target',
  'parsers': 'rdma_parsers_survive_any_bytes',
}
rdma_fuzz_common = static_library('rdma-fuzz-common', 'script.c', files('../../fuzz/fuzz.c'),
  dependencies: internal_dep)
rdma_fuzz_seeds = executable('fuzz-rdma-seeds', 'seeds.c', link_with: rdma_fuzz_common,
  dependencies: internal_dep)

if cc.get_id() == 'clang' and get_option('b_sanitize').contains('address')
  rdma_fuzz_lib = static_library('rdma-fuzz', rdma_sources,
    files('../../../src/format/reservation.c', '../../../src/member/reserve.c'),
    c_args: '-fsanitize=fuzzer-no-link',
    include_directories: [public_include, src_include],
    dependencies: library_deps)

  foreach target, promise : rdma_fuzz_targets
    fuzzer = executable('fuzz-rdma-' + target, 'fuzz_' + target + '.c',
      c_args: '-fsanitize=fuzzer-no-link',
      link_args: '-fsanitize=fuzzer',
      link_whole: [rdma_fuzz_lib, rdma_fuzz_common],
      dependencies: internal_dep)
    test(promise, find_program('../../fuzz/run.sh'), args: ['rdma-' + target, fuzzer, rdma_fuzz_seeds],
      suite: ['fuzz', 'rdma'], timeout: 300)
  endforeach
else
  # Compiled in any case, so that the linters see them.
  foreach target, promise : rdma_fuzz_targets
    static_library('fuzz-rdma-' + target, 'fuzz_' + target + '.c', dependencies: internal_dep)
  endforeach
endif

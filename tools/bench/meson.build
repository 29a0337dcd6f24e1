# SPDX-License-Identifier: BSD-3-Clause
bench_peers = [dependency('libpmem2'), dependency('libpmem'), dependency('libisal')]
bench_args = []
foreach name : ['libpmemobj', 'libpmemblk']
  peer = dependency(name, required: false)
  if peer.found()
    bench_peers += peer
    bench_args += '-DHAVE_' + name.to_upper()
  endif
endforeach

# The way from the installed program to the modules, so that the prefix can be moved.
bench_libdir = get_option('libdir')
if bench_libdir.startswith('/') or get_option('bindir').startswith('/')
  bench_libdir = get_option('prefix') / bench_libdir
else
  foreach part : get_option('bindir').split('/')
    bench_libdir = '..' / bench_libdir
  endforeach
endif
bench_args += '-DMODULE_DIR="@0@"'.format(bench_libdir)

bench_sqlite = dependency('sqlite3', required: get_option('sqlite'))
bench_sqlite_sources = []
if bench_sqlite.found()
  bench_peers += bench_sqlite
  bench_args += '-DHAVE_SQLITE'
  bench_sqlite_sources = ['commits.c', 'connections.c', 'database.c']
endif

bench_remote_sources = []
if libnbd_dep.found()
  bench_peers += libnbd_dep
  bench_args += '-DHAVE_LIBNBD'
  bench_remote_sources = ['remote.c', 'server.c', 'subject_mirror.c', 'subject_nbd.c']
endif

pmraid_bench_exe = executable('pmraid-bench',
  'backups.c',
  'batch_dram.c',
  'batches.c',
  'benchmark.c',
  'catalogue.c',
  'choices.c',
  'db_bench.c',
  'growth.c',
  'keys.c',
  'latency.c',
  'layout.c',
  'library.c',
  'machine.c',
  'main.c',
  'map_targets.c',
  'mapping.c',
  'module.c',
  'overhead.c',
  'pass.c',
  'pinned.c',
  'recovery.c',
  'reporter_json.c',
  'reporter_table.c',
  'runner.c',
  'scratch.c',
  'stage.c',
  'subject_isal.c',
  'subject_pmdk.c',
  'subject_pmraid.c',
  'subject_raw.c',
  'victim.c',
  'view.c',
  'volume_map.c',
  'workers.c',
  'workload.c',
  bench_remote_sources,
  bench_sqlite_sources,
  include_directories: include_directories('..'),
  link_with: cli_lib,
  dependencies: [cli_deps, bench_peers, dependency('dl'), dependency('threads')],
  c_args: bench_args,
  install: true)

if get_option('tests').allowed()
  test('bench', find_program('test-bench'),
    args: [pmraid_bench_exe, bench_sqlite.found() ? 'with-sqlite' : 'without-sqlite',
      libnbd_dep.found() ? 'with-remote' : 'without-remote', pmraid_shared],
    suite: 'bench', timeout: 120)
endif

# Not installed: it is for the guest.
if have_rdma
  executable('rdma-bench', 'rdma_bare.c', 'rdma_main.c', 'rdma_mirror.c', 'rdma_server.c',
    objects: pmraid_bench_exe.extract_objects('batches.c', 'layout.c', 'library.c', 'mapping.c',
      'pass.c', 'pinned.c', 'runner.c', 'view.c', 'workload.c'),
    include_directories: include_directories('..'),
    link_with: cli_lib,
    dependencies: [cli_deps, rdmacm_dep, dependency('libibverbs'), dependency('libpmem2'),
      dependency('threads')])
endif

# SPDX-License-Identifier: BSD-3-Clause
scdoc = find_program('scdoc', native: true, required: get_option('man'))
if not scdoc.found()
  subdir_done()
endif

mandir = get_option('mandir')

# The output is a directory, so that a new call in the header needs no change here.
man_pages = [custom_target('api-pages',
  input: files('../../include/libpmraid.h', '../../examples/hello.c'),
  output: ['man3', 'libpmraid.7'],
  command: [find_program('make-api-pages'), '@INPUT@', meson.project_version(), '@OUTDIR@'],
  depend_files: files('api.awk', 'api_pages.awk'),
  install: true,
  install_dir: [mandir, mandir / 'man7'],
  install_tag: ['man', 'man'])]

command_pages = []
if have_tools
  command_pages += 'pmraid'
  foreach command : ['attach', 'backup', 'bench', 'detach', 'grow', 'rename',
    'create', 'detail', 'examine', 'fail', 'list', 'monitor', 'namespaces',
    're-add', 'read', 'recover', 'replace', 'scrub', 'spare', 'status', 'takeover', 'wipe', 'write']
    command_pages += 'pmraid-' + command
  endforeach
endif
programs_beside_pmraid = have_tools ? [pmraid_bench_exe] : []
if is_variable('pmraid_ublk_exe')
  command_pages += 'pmraid-ublk'
  programs_beside_pmraid += pmraid_ublk_exe
endif
if is_variable('rocksdb_tool')
  command_pages += 'pmraid-rocksdb'
endif
if is_variable('pmraid_target_exe')
  command_pages += 'pmraid-target'
  programs_beside_pmraid += pmraid_target_exe
endif
if is_variable('nbdkit_dep') and nbdkit_dep.found()
  command_pages += 'nbdkit-pmraid-plugin'
endif

foreach page : command_pages
  man_pages += custom_target(
    input: page + '.1.scd',
    output: page + '.1',
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: mandir / 'man1',
    install_tag: 'man')
endforeach

if every_part and get_option('tests').allowed() and get_option('b_sanitize') == 'none'
  man_checks = {'every_call_has_a_page': ['calls', pmraid_shared]}
  if have_tools
    man_checks += {
      'every_command_and_option_has_a_page': ['commands', pmraid_exe, programs_beside_pmraid]}
  endif
  if find_program('mandoc', native: true, required: get_option('tests')).found()
    man_checks += {'pages_pass_lint': ['lint']}
  endif
  foreach name, args : man_checks
    test(name, find_program('check-pages'),
      args: [meson.current_build_dir(), args],
      depends: man_pages,
      suite: 'man')
  endforeach
endif

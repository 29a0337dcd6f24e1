# SPDX-License-Identifier: BSD-3-Clause
if not have_tools
  subdir_done()
endif

# These go under the prefix, not where pkg-config says, so that installing never needs root.
# bash-completion loads the file that has the command's name.
foreach name : ['pmraid', 'pmraid-create', 'pmraid-bench']
  install_data('pmraid.bash',
    rename: name,
    install_dir: get_option('datadir') / 'bash-completion/completions',
    install_tag: 'runtime')
endforeach

configure_file(input: 'pmraid-monitor@.service.in',
  output: 'pmraid-monitor@.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: 'lib/systemd/system',
  install_tag: 'runtime')

if every_part and get_option('tests').allowed() and get_option('b_sanitize') == 'none'
  test('completion_follows_the_help', find_program('test-completion'),
    args: [pmraid_exe, pmraid_create_exe, pmraid_bench_exe],
    suite: 'man')
endif

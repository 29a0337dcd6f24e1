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

units = files('pmraid-scrub@.timer')
install_data(units, install_dir: 'lib/systemd/system', install_tag: 'runtime')
foreach name : ['pmraid-monitor@.service', 'pmraid-scrub@.service']
  units += configure_file(input: name + '.in',
    output: name,
    configuration: {'bindir': get_option('prefix') / get_option('bindir')},
    install_dir: 'lib/systemd/system',
    install_tag: 'runtime')
endforeach

if every_part and get_option('tests').allowed() and get_option('b_sanitize') == 'none'
  test('completion_follows_the_help', find_program('test-completion'),
    args: [pmraid_exe, pmraid_create_exe, pmraid_bench_exe],
    suite: 'man')
  test('systemd_accepts_the_units', find_program('test-units'),
    args: [pmraid_exe, units],
    suite: 'man', timeout: 120)
endif

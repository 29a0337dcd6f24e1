# SPDX-License-Identifier: BSD-3-Clause
if not have_tools
  subdir_done()
endif

commands = ['pmraid', 'pmraid-create', 'pmraid-bench']
services = ['pmraid-monitor@.service', 'pmraid-scrub@.service']
programs = [pmraid_exe, pmraid_create_exe, pmraid_bench_exe]
if is_variable('pmraid_ublk_exe')
  commands += 'pmraid-ublk'
  services += 'pmraid-ublk@.service'
  programs += pmraid_ublk_exe
  install_data('61-pmraid-ublk.rules', install_dir: 'lib/udev/rules.d', install_tag: 'runtime')
endif
if is_variable('pmraid_target_exe')
  commands += 'pmraid-target'
  services += 'pmraid-target@.service'
  programs += pmraid_target_exe
endif

# These go under the prefix, not where pkg-config says, so that installing never needs root.
# bash-completion loads the file that has the command's name.
foreach name : commands
  install_data('pmraid.bash',
    rename: name,
    install_dir: get_option('datadir') / 'bash-completion/completions',
    install_tag: 'runtime')
endforeach

units = files('pmraid-scrub@.timer')
install_data(units, install_dir: 'lib/systemd/system', install_tag: 'runtime')
foreach name : services
  units += configure_file(input: name + '.in',
    output: name,
    configuration: {'bindir': get_option('prefix') / get_option('bindir')},
    install_dir: 'lib/systemd/system',
    install_tag: 'runtime')
endforeach

if every_part and get_option('tests').allowed() and get_option('b_sanitize') == 'none'
  test('completion_follows_the_help', find_program('test-completion'),
    args: programs,
    suite: 'man')
  test('systemd_accepts_the_units', find_program('test-units'),
    args: [programs, '--', units],
    suite: 'man', timeout: 120)
endif

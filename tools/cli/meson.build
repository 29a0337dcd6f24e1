# SPDX-License-Identifier: BSD-3-Clause
cli_json_dep = dependency('json-c', version: '>=0.14', include_type: 'system')
cli_deps = [pmraid_dep, cli_json_dep]

cli_lib = static_library('cli',
  'advice.c',
  'cmd_create.c',
  'cmd_detail.c',
  'cmd_examine.c',
  'cmd_fail.c',
  'cmd_monitor.c',
  'cmd_read.c',
  'cmd_readd.c',
  'cmd_recover.c',
  'cmd_replace.c',
  'cmd_scrub.c',
  'cmd_spare.c',
  'cmd_wipe.c',
  'cmd_write.c',
  'command.c',
  'describe.c',
  'hook.c',
  'interrupt.c',
  'locality.c',
  'message.c',
  'names.c',
  'notice.c',
  'options.c',
  'progress.c',
  'repair.c',
  'report.c',
  'sides.c',
  'size.c',
  'suggest.c',
  'survey.c',
  'text.c',
  'transfer.c',
  dependencies: cli_deps)

pmraid_exe = executable('pmraid', 'pmraid.c',
  link_with: cli_lib, dependencies: cli_deps, install: true)
pmraid_create_exe = executable('pmraid-create', 'pmraid_create.c',
  link_with: cli_lib, dependencies: cli_deps, install: true)

# SPDX-License-Identifier: BSD-3-Clause
cli_json_dep = dependency('json-c', version: '>=0.14', include_type: 'system',
  required: get_option('tools').disable_auto_if(not every_part))
have_tools = cli_json_dep.found()

if have_tools
  subdir('cli')
  subdir('bench')
endif

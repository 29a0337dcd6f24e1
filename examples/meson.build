# SPDX-License-Identifier: BSD-3-Clause
if meson.is_subproject()
  subdir_done()
endif

examples = {}
foreach name : ['hello', 'direct', 'events']
  examples += {name: executable(name, name + '.c', dependencies: pmraid_dep)}
endforeach

# This one keeps its volume, and tests/examples runs it.
linked_example = executable('linked', 'linked.c', dependencies: pmraid_dep)

# Two compilers' sanitizers cannot share a process.
if (add_languages('cpp', required: false, native: false) and
    (get_option('b_sanitize') == 'none' or meson.get_compiler('cpp').get_id() == cc.get_id()))
  examples += {'kv': executable('kv', 'kv.cpp',
    cpp_args: ['-Wconversion', '-Wshadow'],
    override_options: ['cpp_std=c++17'],
    dependencies: [pmraid_dep, dependency('threads')])}
endif

if get_option('tests').allowed()
  foreach name, example : examples
    test(name, example, args: '/dev/shm', suite: 'examples', timeout: 120)
  endforeach
endif

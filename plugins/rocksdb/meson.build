# SPDX-License-Identifier: BSD-3-Clause
rocksdb_dep = dependency('rocksdb', include_type: 'system', required: get_option('rocksdb'))

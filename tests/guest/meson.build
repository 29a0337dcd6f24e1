# SPDX-License-Identifier: BSD-3-Clause
# The guest is not a meson test: tests/guest/run boots it.
executable('map_faults', 'map_faults.c', dependencies: pmraid_dep)

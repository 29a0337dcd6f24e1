#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# installed.sh BUILD_DIR PROGRAM.c VERSION: installs into a scratch directory, then builds and runs
# a program with nothing but what pkg-config says.
set -euxo pipefail

program=$(realpath "$2")
version=$3
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

meson install -C "$1" --no-rebuild --quiet --destdir "$stage"
cd "$stage"
pc=$(find "$stage" -name libpmraid.pc)
sed -i "s|^prefix=|prefix=$stage|" "$pc"
export PKG_CONFIG_PATH=${pc%/*}${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
[[ $(pkg-config --modversion libpmraid) == "$version" ]]

strict=(-Wall -Wextra -Wconversion -pedantic -Werror)
read -ra cflags <<<"$(pkg-config --cflags libpmraid)"
read -ra shared <<<"$(pkg-config --libs libpmraid)"
read -ra static <<<"$(pkg-config --static --libs libpmraid)"
libdir=$(pkg-config --variable=libdir libpmraid)

cc -std=c99 "${strict[@]}" "${cflags[@]}" "$program" -o from-c "${shared[@]}"
[[ $(LD_LIBRARY_PATH=$libdir ./from-c a) == "$version" ]]

c++ -std=c++11 "${strict[@]}" "${cflags[@]}" -x c++ "$program" -o from-cxx "${shared[@]}"
[[ $(LD_LIBRARY_PATH=$libdir ./from-cxx b) == "$version" ]]

# With the shared library gone, -lpmraid can only mean the static one.
rm "$libdir"/libpmraid.so*
cc -std=c99 "${strict[@]}" "${cflags[@]}" "$program" -o from-archive "${static[@]}"
[[ $(readelf -d from-archive) != *libpmraid* ]]
[[ $(./from-archive c) == "$version" ]]

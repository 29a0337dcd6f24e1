#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# installed.sh BUILD_DIR PROGRAM.c VERSION: installs into a scratch directory, then builds and runs
# a program with nothing but what pkg-config says, and again with CMake's find_package.
set -euxo pipefail

unset LD_LIBRARY_PATH # meson points it at the build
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

# configure FIND_PACKAGE_ARGUMENTS
configure() {
	cmake -S project -B by-cmake -G Ninja -DCMAKE_PREFIX_PATH="$(pkg-config --variable=prefix libpmraid)" \
		-DWANTED="$1" -Upmraid_DIR 2>&1
}

mkdir project
cp "$program" project/program.c
cat >project/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.19)
project(consumer C)
find_package(pmraid ${WANTED} REQUIRED)
find_package(pmraid REQUIRED COMPONENTS static)
foreach(library pmraid static)
  add_executable(${library} program.c)
  target_link_libraries(${library} pmraid::${library})
endforeach()
END
[[ $(configure 99) == *'but not accepted'* ]]
[[ $(configure "0.0.1...<$version") == *'but not accepted'* ]]
[[ $(configure 'COMPONENTS;typo') == *'no such component'* ]]
configure "$version;EXACT"
configure 0.0.1
cmake --build by-cmake
[[ $(ldd by-cmake/pmraid) == *"$libdir/libpmraid.so"* && $(by-cmake/pmraid d) == "$version" ]]
[[ $(readelf -d by-cmake/static) != *libpmraid* && $(by-cmake/static e) == "$version" ]]

# With the shared library gone, -lpmraid can only mean the static one.
rm "$libdir"/libpmraid.so*
cc -std=c99 "${strict[@]}" "${cflags[@]}" "$program" -o from-archive "${static[@]}"
[[ $(readelf -d from-archive) != *libpmraid* ]]
[[ $(./from-archive c) == "$version" ]]

# A program with probes of its own shares a section with the library's.
if [[ $(readelf -n from-archive) == *stapsdt* ]]; then
	printf '%s\n' '#include <sys/sdt.h>' 'void own(void) { DTRACE_PROBE(program, own); }' >own.c
	cc "${cflags[@]}" own.c "$program" -o with-probes "${static[@]}"
	[[ $(readelf -n with-probes | grep -oE 'Base: 0x[0-9a-f]+' | sort -u | wc -l) == 1 ]]
	[[ $(./with-probes f) == "$version" ]]
fi

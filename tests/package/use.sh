# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# use.sh ROOT LIBDIR: a user with no privileges works with what is installed, on plain files.
set -Eeuo pipefail
trap 'echo "use.sh:$LINENO: failed: $BASH_COMMAND" | cat log - >&3' ERR
root=$1 libdir=$2
exec 3>&2 >log 2>&1
((EUID != 0))

build_a_program() {
	local flags

	read -ra flags <<<"$(PKG_CONFIG_PATH=$libdir/pkgconfig \
		pkg-config --define-variable=prefix="$root/usr" --cflags --libs libpmraid)"
	cc "$root/usr/share/doc/libpmraid-dev/examples/hello.c" "${flags[@]}" -o hello
	[[ $(ldd hello) == *"$libdir/libpmraid.so.0"* ]]
	[[ $(./hello .) == *'Hello, persistent world' ]]
}

build_with_cmake() {
	cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.13)
project(hello C CXX)
set(CMAKE_CXX_STANDARD 17)
find_package(RocksDB REQUIRED)
find_package(pmraid 0.2 REQUIRED COMPONENTS rocksdb)
add_executable(hello $root/usr/share/doc/libpmraid-dev/examples/hello.c)
target_link_libraries(hello pmraid::pmraid)
add_executable(has-database has-database.cpp)
target_link_libraries(has-database pmraid::rocksdb RocksDB::rocksdb-shared)
END
	cat >has-database.cpp <<'END'
#include <libpmraid-rocksdb.h>
int main(int, char **argv)
{
	std::shared_ptr<rocksdb::FileSystem> fs;

	return !pmraid_rocksdb::NewFileSystem(argv[1], &fs).ok() ||
	       !rocksdb::NewCompositeEnv(fs)->FileExists("/db/CURRENT").ok();
}
END
	cmake -B by-cmake -DCMAKE_PREFIX_PATH="$root/usr"
	cmake --build by-cmake
	[[ $(by-cmake/hello .) == *'Hello, persistent world' ]]
}

holds_the_data() {
	pmraid read --length 1M volume | cmp - data
}

store_and_repair() {
	local status=0

	mkdir volume
	head -c 1M /dev/urandom >data
	pmraid-create --level 5 --size 32M volume/{a,b,c}
	pmraid write volume <data
	pmraid fail --slot 1 volume
	pmraid detail volume || status=$?
	((status == 1))
	holds_the_data
	pmraid wipe volume/b
	pmraid replace --slot 1 --with volume/b volume
	pmraid scrub volume
	[[ $(pmraid status volume) == *'nothing to do' ]]
	[[ $(pmraid list --json volume | jq -r '.[].state') == healthy ]]
	holds_the_data
}

# The plugin holds the volume, and the tools reach it there. Scrubs are run until the
# monitor has attached and reports one.
serve_and_monitor() {
	# shellcheck disable=SC2016
	nbdkit -U - "$libdir/nbdkit/plugins/nbdkit-pmraid-plugin.so" volume --run '
		set -e
		nbdcopy "$uri" image
		pmraid monitor --json volume >events &
		trap "kill $!; wait $!" EXIT
		for try in $(seq 200); do
			pmraid scrub volume
			! grep -q scrub-finished events || break
		done'
	grep scrub-finished events
	cmp -n 1M image data
}

sql() {
	sqlite3 -bail :memory: '.load libpmraid-sqlite' ".open file:$PWD/db?vfs=pmraid" "$1"
}

keep_a_database() {
	mkdir db
	pmraid create --level 1 --size 32M db/{a,b}
	sql 'CREATE TABLE t(x); INSERT INTO t VALUES (42)'
	[[ $(sql 'SELECT x FROM t') == 42 ]]
}

ldb_on_the_volume() {
	LD_PRELOAD=libpmraid-rocksdb.so.0 ldb --fs_uri="pmraid://$PWD/lsm" --db=/db "$@"
}

keep_keys() {
	mkdir lsm
	pmraid create --level 1 --size 32M lsm/{a,b}
	ldb_on_the_volume --create_if_missing put key value
	[[ $(ldb_on_the_volume get key) == value ]]
	by-cmake/has-database "pmraid://$PWD/lsm"
}

build_a_program
build_with_cmake
store_and_repair
serve_and_monitor
keep_a_database
keep_keys
pmraid-bench --version
pmraid-ublk --version

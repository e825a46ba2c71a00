#!/bin/sh
# Usage: installed_copy.sh BUILD_FOLDER
# Installs, moves the tree, and uses it as another project would.
set -eux
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cmake --install "$1" --prefix "$work/first" >/dev/null
mv "$work/first" "$work/prefix"
cd "$work"
libraries=$(dirname "$(find "$work/prefix" -name libfewop.a)")

test "$(prefix/bin/fewop eval -e 'x^2 + 1' x=3)" = "result = 10"
test -s prefix/share/man/man1/fewop.1
test -s prefix/share/bash-completion/completions/fewop

nm --defined-only --dynamic "$libraries/libfewop.so" >symbols
nm --defined-only --extern-only "$libraries/libfewop.a" >>symbols
test "$(grep -c ' T fewop_compile$' symbols)" = 2
test -z "$(awk 'NF == 3 && $3 !~ /^fewop_/' symbols)"

cat >main.c <<'SOURCE'
#include <fewop.h>
int main(void) {
    fewop_kernel *kernel;
    double in = 3, out = 0;
    if (fewop_compile("x^2 + 1", 7, NULL, &kernel, NULL)) return 1;
    fewop_function(kernel)(&in, &out);
    fewop_free(kernel);
    return out != 10;
}
SOURCE

export PKG_CONFIG_PATH="$libraries/pkgconfig"
# shellcheck disable=SC2046
cc -std=c99 -Wall -Wextra -pedantic -Werror main.c $(pkg-config --cflags --libs fewop) -o by_pkg_config
LD_LIBRARY_PATH=$libraries ./by_pkg_config

cat >CMakeLists.txt <<'PROJECT'
cmake_minimum_required(VERSION 3.18)
project(user C)
find_package(fewop 0.1 REQUIRED)
add_executable(shared main.c)
target_link_libraries(shared fewop::fewop)
add_executable(static main.c)
target_link_libraries(static fewop::static)
PROJECT
cmake -S . -B build -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
cmake --build build >/dev/null
build/shared
build/static

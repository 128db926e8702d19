#!/usr/bin/env bash
# usage: bundle.sh BUILD_FOLDER TOOLCHAIN OUT_FOLDER [CPACK_FLAG...]
# Leaves gpumem.tar.gz and gpumem.deb in the folder, as deploy/CMakeLists.txt describes them, and prints their paths.
set -euo pipefail
build=$1 toolchain=$2 out=$3
shift 3

umask 022
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
GPUMEM_TOOLCHAIN=$toolchain cpack --config "$build/CPackConfig.cmake" -B "$stage" "$@" >&2
mkdir -p "$out"
for package in "$stage"/gpumem.*; do
  mv "$package" "$out"
  echo "$out/${package##*/}"
done

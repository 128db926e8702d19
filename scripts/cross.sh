#!/usr/bin/env bash
# usage: cross.sh TOOLCHAIN windows|aarch64
# Leaves the worker for that platform in build-PLATFORM/bin, and the simulated driver in build-PLATFORM/sim.
set -euo pipefail
toolchain=$1 platform=${2:-}
root=$(cd "$(dirname "$0")/.." && pwd)
if [[ $platform != @(windows|aarch64) ]]; then
  echo "Name the platform: windows or aarch64." >&2
  exit 2
fi

# shellcheck source=scripts/toolchain.sh
source "$root/scripts/toolchain.sh"
install_toolchain "$root/cmake/cross-environment.yml" "$toolchain/cross"
export PATH=$PATH:$toolchain/cross/bin

cmake -S "$root" -B "$root/build-$platform" -G Ninja --log-level=WARNING --toolchain "$root/cmake/$platform.cmake" \
  -DCMAKE_PREFIX_PATH="$toolchain" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
cmake --build "$root/build-$platform" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"

#!/usr/bin/env bash
# usage: lint.sh --fix | lint.sh BUILD_FOLDER [FILE...]
set -euo pipefail
cd "$(dirname "$0")/.."

files() { git ls-files --cached --others --exclude-standard --deduplicate "$@" | xargs -r ls -d 2>/dev/null || true; }
mapfile -t cpp < <(files '*.cpp' '*.hpp' '*.cu' '*.cuh')

if [[ $1 == --fix ]]; then
  clang-format -i "${cpp[@]}"
  ruff check --quiet --fix-only
  ruff format --quiet
  npm --prefix web run --silent format >/dev/null
  exit
fi

build=$1
shift
toolchain=$(dirname "$(dirname "$(command -v clang-tidy)")")
sysroot=$(g++ -print-sysroot)
clang_flags=(--gcc-toolchain="$toolchain" --sysroot="$sysroot" --target="$(g++ -dumpmachine)"
  -isystem"$toolchain/include")
tidy() { xargs -r -P "$(nproc)" -n 1 clang-tidy --quiet -p "$build" "${clang_flags[@]/#/--extra-arg=}"; }

if (($#)); then
  printf '%s\n' "$@" | tidy
  exit
fi

clang-format --dry-run --Werror "${cpp[@]}"
scripts/check-layers.sh
ruff check --quiet
ruff format --quiet --check
npm --prefix web run --silent lint
vacuum lint --remote=false -b -d -q --ruleset api-spec/ruleset.yaml --fail-severity warn api-spec/openapi.yaml
files dev .ci/run '*.sh' | xargs shellcheck
files '*.cpp' | tidy

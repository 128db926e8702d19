#!/usr/bin/env bash
# Fails if a folder includes one that docs/architecture.md does not allow it.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
status=0

refuse() { # RULE, with the offending lines on standard input
  if grep .; then
    echo "^ $1" >&2
    status=1
  fi
}

may_include() { # ALLOWED_FOLDERS PATHSPEC...
  local allowed=$1
  shift
  refuse "$1 may include only $allowed" \
    < <(git grep --untracked -n '^#include "' -- "$@" | grep -Ev "#include \"($allowed)/[a-z_0-9/]+\.")
}

may_include 'model' model
may_include 'kernels' kernels
may_include 'engine|model' engine ':!engine/worker'
may_include 'engine/worker|model|kernels' engine/worker
may_include 'storage|model' storage
may_include 'analysis|model' analysis
may_include 'server|model|engine|storage|analysis' server
may_include 'cli|server|model|engine|storage|analysis' cli
refuse 'only the worker touches CUDA, NVML and the kernels' \
  < <(git grep --untracked -nE '^#include ("engine/worker/|<cuda|<nvml)' -- ':!engine/worker' ':!kernels' ':!tests')
refuse 'all SQL is in storage/' < <(git grep --untracked -nE '^#include <(SQLiteCpp|sqlite3)' -- ':!storage' ':!tests')
exit $status

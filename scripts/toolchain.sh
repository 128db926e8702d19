# shellcheck shell=bash
# Creates the conda-forge environment of environment.yml. Sourced by ./dev.

micromamba_release=${GPUMEM_MICROMAMBA_URL:-https://github.com/mamba-org/micromamba-releases/releases/download/2.3.3-0}

# Downloads micromamba to the path $1, provided that it has the digest its makers publish.
download_micromamba() {
  local target=$1 platform expected
  case $(uname -m) in
    x86_64) platform=linux-64 ;;
    *) platform=linux-$(uname -m) ;;
  esac
  local url=$micromamba_release/micromamba-$platform
  echo "No micromamba, mamba or conda here; downloading $url" >&2
  mkdir -p "$(dirname "$target")"
  expected=$(curl -fsSL "$url.sha256") || return
  curl -fsSL -o "$target.part" "$url" || return
  if ! sha256sum --check --status <<<"${expected:0:64}  $target.part"; then
    rm "$target.part"
    echo "The download does not match its SHA-256 digest; try again, or install micromamba yourself." >&2
    return 1
  fi
  chmod +x "$target.part"
  mv "$target.part" "$target"
}

# Prints the path of a program that can create the environment.
find_installer() {
  local own=${XDG_CACHE_HOME:-$HOME/.cache}/gpumem/micromamba
  command -v micromamba || command -v mamba || command -v conda || {
    [[ -x $own ]] || download_micromamba "$own" || return
    echo "$own"
  }
}

# Makes the folder $2 hold the environment that the manifest $1 describes, and sets toolchain_stamp to a
# file that is as old as that installation.
install_toolchain() {
  local manifest=$1 prefix=$2 installer
  toolchain_stamp=$prefix/installed-$(sha256sum <"$manifest" | cut -c1-16)
  [[ -e $toolchain_stamp ]] && return
  if [[ -e $prefix && ! -d $prefix/conda-meta && -n $(ls -A "$prefix") ]]; then
    echo "$prefix is not a conda environment; move it away, or name another in GPUMEM_TOOLCHAIN." >&2
    return 1
  fi
  installer=$(find_installer) || return
  echo "Installing the compilers and libraries into $prefix" >&2
  rm -rf "$prefix"
  CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
    "$installer" env create --quiet --prefix "$prefix" --file "$manifest" >&2 || return
  touch "$toolchain_stamp"
}

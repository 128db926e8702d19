# The compilers of ./dev cross.
name: gpumem-cross
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_impl_win-64 14.* # mingw-w64
  - gxx_impl_linux-aarch64 14.*
  - sysroot_linux-aarch64 2.28.*

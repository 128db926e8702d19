# The compiler of ./dev fuzz, with libFuzzer and the sanitizers.
name: gpumem-fuzz
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-22
  - compiler-rt22
  - llvm-tools-22 # for llvm-symbolizer

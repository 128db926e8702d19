#include "kernels/threads.cuh"

namespace gpumem::kernels {

extern "C" __global__ void black_scholes(BlackScholes args) {
  for_my_cell(args.range, [&](std::uint64_t i) { args.to[i] = black_scholes_of(option_from(args.from[i])); });
}

extern "C" __global__ void box_muller(BoxMuller args) {
  for_my_cell(args.range, [&](std::uint64_t i) { args.to[i] = box_muller_of(args.from[i]); });
}

}  // namespace gpumem::kernels

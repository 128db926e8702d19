#pragma once

#include "kernels/kernels.hpp"

namespace gpumem::kernels {

/// Calls `work` with this thread's cell, if it has one. One cell to a short-lived thread keeps accesses in
/// address order across the whole GPU, which DRAM serves faster than any grid-stride loop.
template <class Work>
__device__ void for_my_cell(Range range, Work work) {
  const std::uint64_t index = range.first + std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < range.end) work(index);
}

}  // namespace gpumem::kernels

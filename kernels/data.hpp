#pragma once

// The data that benchmarks move and check, computed alike on the GPU and on the CPU.

#include <cstdint>

#ifdef __CUDACC__
#define GPUMEM_ANYWHERE __host__ __device__ inline
#else
#define GPUMEM_ANYWHERE inline
#endif

namespace gpumem::kernels {

/// The unit of access: the widest load that every GPU has.
struct alignas(16) Cell {
  std::uint32_t x, y, z, w;
};

/// Random-looking data that is cheap to recompute. Cells differ from each other and between seeds.
GPUMEM_ANYWHERE Cell pattern(std::uint64_t index, std::uint32_t seed) {
  std::uint32_t hash = (static_cast<std::uint32_t>(index) ^ seed) * 0x9E3779B1U;
  hash ^= hash >> 15;
  return {hash * 0x85EBCA77U + seed, hash * 0xC2B2AE3DU + static_cast<std::uint32_t>(index >> 32),
          hash * 0x27D4EB2FU + 2, hash * 0x165667B1U + 3};
}

GPUMEM_ANYWHERE bool same(Cell a, Cell b) {
  return ((a.x ^ b.x) | (a.y ^ b.y) | (a.z ^ b.z) | (a.w ^ b.w)) == 0;
}

GPUMEM_ANYWHERE Cell plus(Cell cell, std::uint32_t step) {
  return {cell.x + step, cell.y + step, cell.z + step, cell.w + step};
}

struct alignas(16) Pair {
  double first, second;
};

constexpr double triad_factor = 3;

/// Whole numbers, so that the triad's result is exact with or without fused multiply-add.
GPUMEM_ANYWHERE Pair whole_numbers(std::uint64_t index, std::uint32_t seed) {
  const Cell cell = pattern(index, seed);
  return {static_cast<double>(cell.x), static_cast<double>(cell.y)};
}

GPUMEM_ANYWHERE Pair triad_of(Pair b, Pair c) {
  return {b.first + triad_factor * c.first, b.second + triad_factor * c.second};
}

/// One scrambled cycle through all `count` nodes: a full-period generator that skips what is out of range.
GPUMEM_ANYWHERE std::uint64_t next_node(std::uint64_t node, std::uint64_t count) {
  std::uint64_t mask = count - 1;
  for (int shift = 1; shift < 64; shift *= 2) mask |= mask >> shift;
  do {
    node = (node * 6364136223846793005ULL + 1442695040888963407ULL) & mask;
  } while (node >= count);
  return node;
}

/// Spreads a word evenly over (least, most).
GPUMEM_ANYWHERE float between(std::uint32_t word, float least, float most) {
  return least + (most - least) * ((static_cast<float>(word >> 9) + 0.5F) * 0x1p-23F);
}

}  // namespace gpumem::kernels

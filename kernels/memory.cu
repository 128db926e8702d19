#include "kernels/threads.cuh"

namespace gpumem::kernels {
namespace {

__device__ std::uint64_t& node_of(Chain chain, std::uint64_t index) {
  return *reinterpret_cast<std::uint64_t*>(chain.start + index * chain.stride);
}

__device__ std::uint64_t load_cached(std::uint64_t address) {
  asm volatile("ld.global.ca.u64 %0, [%0];" : "+l"(address));
  return address;
}

__device__ std::uint64_t load_uncached(std::uint64_t address) {
  asm volatile("ld.volatile.global.u64 %0, [%0];" : "+l"(address));
  return address;
}

__device__ std::uint64_t nanoseconds() {
  std::uint64_t time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

}  // namespace

extern "C" __global__ void fill(Fill args) {
  for_my_cell(args.range, [&](std::uint64_t i) { args.to[i] = pattern(i, args.seed); });
}

extern "C" __global__ void check(Check args) {
  for_my_cell(args.range, [&](std::uint64_t i) {
    if (!same(args.from[i], pattern(i, args.seed))) atomicAdd(args.wrong, 1);
  });
}

extern "C" __global__ void copy(Copy args) {
  for_my_cell(args.range, [&](std::uint64_t i) { args.to[i] = args.from[i]; });
}

extern "C" __global__ void fill_numbers(FillNumbers args) {
  for_my_cell(args.range, [&](std::uint64_t i) { args.to[i] = whole_numbers(i, args.seed); });
}

extern "C" __global__ void triad(Triad args) {
  for_my_cell(args.range, [&](std::uint64_t i) { args.a[i] = triad_of(args.b[i], args.c[i]); });
}

extern "C" __global__ void check_triad(CheckTriad args) {
  for_my_cell(args.range, [&](std::uint64_t i) {
    const Pair right = triad_of(whole_numbers(i, args.b_seed), whole_numbers(i, args.c_seed));
    const Pair found = args.a[i];
    if (found.first != right.first || found.second != right.second) atomicAdd(args.wrong, 1);
  });
}

extern "C" __global__ void link_chain(LinkChain args) {
  for_my_cell(args.range, [&](std::uint64_t i) {
    node_of(args.chain, i) =
        reinterpret_cast<std::uint64_t>(&node_of(args.chain, next_node(i, args.chain.count)));
  });
}

extern "C" __global__ void chase(Chase args) {
  if (blockIdx.x != args.block) return;
  std::uint64_t seen = 0;
  for (std::uint64_t i = threadIdx.x; args.preload && i < args.chain.count; i += blockDim.x) {
    seen |= load_cached(reinterpret_cast<std::uint64_t>(&node_of(args.chain, i)));
  }
  // No address is odd. Asking makes the block wait for its loads.
  if (__syncthreads_or(static_cast<int>(seen & 1)) != 0 || threadIdx.x != 0) return;
  std::uint64_t node = *args.cursor;
  if (args.uncached) {
    for (std::uint32_t hop = 0; hop < args.hops; ++hop) node = load_uncached(node);
  } else {
#pragma unroll 16
    for (std::uint32_t hop = 0; hop < args.hops; ++hop) node = load_cached(node);
  }
  *args.cursor = node;
}

extern "C" __global__ void visit_pages(VisitPages args) {
  const std::uint64_t i = std::uint64_t{args.pages[blockIdx.x]} * cells_per_page + threadIdx.x;
  const Cell cell = args.data[i];
  if (!same(cell, plus(pattern(i, args.seed), args.writes))) atomicAdd(args.wrong, 1);
  if (args.step != 0) args.data[i] = plus(cell, args.step);
}

extern "C" __global__ void gate(Gate args) {
  const std::uint64_t start = nanoseconds();
  while (args.flags->open == 0) {
    if (nanoseconds() - start > args.timeout_ns) {
      args.flags->timed_out = 1;
      return;
    }
  }
}

extern "C" __global__ void nothing(Nothing) {}

}  // namespace gpumem::kernels

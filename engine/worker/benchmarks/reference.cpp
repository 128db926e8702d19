#include <cmath>
#include <numbers>

#include "engine/worker/benchmarks/benchmarks.hpp"

namespace gpumem::worker {
namespace {

using kernels::Cell;

constexpr Bytes input_size = 64 * mib;
/// A prime, so that the results which the CPU recomputes fall on every thread of a block.
constexpr std::uint64_t checked_every = 251;

bool is_close(float found, double right) { return std::abs(found - right) <= 1e-3; }

// The references use double precision and the library's own functions, not the kernels' formulas.

bool is_right(kernels::Premiums found, Cell input) {
  const auto [price, strike, years] = kernels::option_from(input);
  const auto share_below = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
  const double spread = kernels::volatility * std::sqrt(double{years});
  const double discounted = strike * std::exp(-double{kernels::interest_rate} * years);
  const double d1 = std::log(price / discounted) / spread + spread / 2;
  return is_close(found.call, price * share_below(d1) - discounted * share_below(d1 - spread)) &&
         is_close(found.put, discounted * share_below(spread - d1) - price * share_below(-d1));
}

bool is_right(kernels::Normals found, Cell input) {
  const auto pair_is_right = [](float x, float y, std::uint32_t first, std::uint32_t second) {
    const double radius = std::sqrt(-2 * std::log(double{kernels::between(first, 0, 1)}));
    const double angle = 2 * std::numbers::pi * kernels::between(second, 0, 1);
    return is_close(x, radius * std::cos(angle)) && is_close(y, radius * std::sin(angle));
  };
  return pair_is_right(found.x, found.y, input.x, input.y) &&
         pair_is_right(found.z, found.w, input.z, input.w);
}

template <class Kernel>
Figure kernel_rate(Bench& bench, const Module& module, int results_per_cell) {
  using Result = std::remove_pointer_t<decltype(Kernel::to)>;
  const Span from = bench.memory().take(Kind::device, transfer_size(bench, {}, input_size));
  const Span to = bench.memory().take(Kind::device, from.cells() * sizeof(Result));
  const Seed seed = bench.fill(from);
  bench.fill(to);
  const Kernel kernel{.to = to.on_gpu<Result>(), .from = from.on_gpu()};
  const auto times =
      bench.sample_on_gpu([&] { bench.launch_over(from, kernel, Bench::default_threads, &module); });

  const Span results = bench.memory().take(Kind::pinned, to.size);
  bench.download(results.cpu, to);
  std::uint64_t wrong = 0;
  for (std::uint64_t i = 0; i < from.cells(); i += checked_every) {
    wrong += is_right(results.on_cpu<Result>()[i], kernels::pattern(i, seed)) ? 0 : 1;
  }
  expect_intact(wrong);

  Figure figure{times, static_cast<double>(from.cells()) * results_per_cell,
                module.resources(Kernel::name, Bench::default_threads, bench.gpu().can())};
  figure.details["results"] = from.cells() * results_per_cell;
  figure.details["launch_us"] = significant(times.median().count() * 1e6);
  return figure;
}

Module compile_in_driver() {
  try {
    return {kernels::reference_ptx_image(),
            {kernels::reference_names.begin(), kernels::reference_names.end()}};
  } catch (const CudaError& error) {
    if (error.code() == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
      throw Unsupported(std::string("this driver is too old to compile the PTX of nvcc ") +
                        kernels::toolkit_version());
    }
    if (error.code() == CUDA_ERROR_JIT_COMPILER_NOT_FOUND ||
        error.code() == CUDA_ERROR_JIT_COMPILATION_DISABLED) {
      throw Unsupported("the driver's PTX compiler is missing or turned off");
    }
    throw;
  }
}

template <class Kernel>
void add_both_builds(Benchmarks& all, int results_per_cell) {
  const auto name = std::string("kernel.") + Kernel::name;
  all.on_gpu[name] = [=](Bench& bench, Size) {
    return kernel_rate<Kernel>(bench, bench.module(), results_per_cell);
  };
  all.on_gpu[name + ".jit"] = [=](Bench& bench, Size) {
    return kernel_rate<Kernel>(bench, compile_in_driver(), results_per_cell);
  };
}

}  // namespace

void add_reference_kernels(Benchmarks& all) {
  add_both_builds<kernels::BlackScholes>(all, 1);
  add_both_builds<kernels::BoxMuller>(all, 4);
}

}  // namespace gpumem::worker

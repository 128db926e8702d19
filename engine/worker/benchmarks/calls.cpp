#include "engine/worker/benchmarks/benchmarks.hpp"

namespace gpumem::worker {
namespace {

constexpr Bytes allocation_size = 4 * mib;

/// The host's time in one `call`, of which a sample makes `count`. Queued work is waited for untimed.
Figure call_cost(Bench& bench, int count, const Work& call) {
  const auto times = warm_and_sample([&] {
    bench.stream().synchronize();
    return time_on_host([&] {
      for (int i = 0; i < count; ++i) call();
    });
  });
  bench.stream().synchronize();
  return {times, static_cast<double>(count)};
}

Figure sized(Figure figure, Bytes size) {
  figure.details["bytes"] = size;
  return figure;
}

Figure allocation_cost(Bench& bench, Kind kind, Bytes size) {
  bench.memory().reserve(kind, size);
  return sized(call_cost(bench, 1, [&] { bench.memory().allocate(kind, size); }), size);
}

Figure pool_cost(Bench& bench, Bytes size) {
  const Pool pool(bench.gpu());
  bench.memory().reserve(Kind::device, size);
  return sized(call_cost(bench, 64, [&] { pool.allocate_and_free(size, bench.stream()); }), size);
}

Figure register_cost(Bench& bench, Bytes size) {
  bench.memory().require(Kind::registered);
  const Span pages = bench.memory().take(Kind::pageable, size);
  write_each_page(pages);
  return sized(call_cost(bench, 1, [&] { pin(pages); }), size);
}

Figure pointer_query_cost(Bench& bench, Size) {
  const Span span = bench.memory().take(Kind::device, 4 * kib);
  return call_cost(bench, 4096, [&] {
    if (!is_device_memory(span)) throw Failure("the driver does not know its own device memory");
  });
}

}  // namespace

void add_calls(Benchmarks& all) {
  for (const auto& [name, kind] : {std::pair{"alloc.device", Kind::device},
                                   {"alloc.pinned", Kind::pinned},
                                   {"alloc.managed", Kind::managed}}) {
    all.on_gpu[name] = [kind](Bench& bench, Size size) {
      return allocation_cost(bench, kind, size.value_or(allocation_size));
    };
  }
  all.on_gpu["alloc.pool"] = [](Bench& bench, Size size) {
    return pool_cost(bench, size.value_or(allocation_size));
  };
  all.on_gpu["alloc.register"] = [](Bench& bench, Size size) {
    return register_cost(bench, size.value_or(allocation_size));
  };
  all.on_gpu["api.context"] = [](Bench& bench, Size) {
    return Figure{{{bench.gpu().creation_time()}, "single"}};
  };
  all.on_gpu["api.launch"] = [](Bench& bench, Size) {
    return call_cost(bench, 128, [&] { bench.launch(kernels::Nothing{}); });
  };
  all.on_gpu["api.sync"] = [](Bench& bench, Size) {
    return call_cost(bench, 64, [&] {
      bench.launch(kernels::Nothing{});
      bench.stream().synchronize();
    });
  };
  all.on_gpu["api.pointer_query"] = pointer_query_cost;
}

}  // namespace gpumem::worker

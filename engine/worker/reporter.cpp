#include "engine/worker/reporter.hpp"

#include <cstdlib>
#include <iostream>

namespace gpumem::worker {

void Reporter::send(const Json& event) {
  const std::scoped_lock lock(mutex_);
  std::cout << dump_json(event) << '\n' << std::flush;
}

void Reporter::finish(const Measurement& measurement) {
  const std::scoped_lock lock(mutex_);
  finished_.emplace_back(std::chrono::steady_clock::now(), Item{measurement.series, measurement.params});
  send({{"measurement", measurement}});
}

void Reporter::give_way(const std::string& reason, Moment since) {
  const std::scoped_lock lock(mutex_);
  auto touched = Json::array();
  for (const auto& [moment, item] : finished_) {
    if (moment >= since) touched.push_back(item);
  }
  send({{"disturbed", reason}, {"items", touched}});
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace gpumem::worker

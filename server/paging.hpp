#pragma once

#include <algorithm>

#include "server/request.hpp"

namespace gpumem::server {

/// The page of `all` that the request asks for. Its items are written one at a time, and only those.
template <class Items, class Render>
Reply page(const Request& request, std::int64_t usual_limit, const Items& all, Render render,
           Json reply = Json::object()) {
  const auto first =
      std::min(all.size(), static_cast<std::size_t>(request.integer("cursor", 0, INT32_MAX).value_or(0)));
  const auto end = std::min(all.size(), first + request.limit(usual_limit, 10'000));
  std::vector<std::string> items;
  for (auto i = first; i < end; ++i) items.push_back(dump_json(render(all[i])));
  reply["next"] = end < all.size() ? Json(std::to_string(end)) : Json();
  return {with_raw_array(reply, "items", items), "application/json"};
}

}  // namespace gpumem::server

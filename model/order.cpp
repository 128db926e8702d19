#include "model/order.hpp"

namespace gpumem {

void to_json(Json& json, const Item& item) { json = Json::array({item.series, item.params}); }
void from_json(const Json& json, Item& item) { item = {json.at(0), json.at(1)}; }

void split_item(std::vector<Item>& items, const std::string& series, const std::vector<Json>& params) {
  auto place = std::ranges::find(items, Item{series});
  if (place == items.end()) return;
  place = items.erase(place);
  for (const auto& each : params) place = items.insert(place, {series, each}) + 1;
}

Order order_for(const JobSpec& job, const Limits& limits) {
  Order order{.gpus = job.gpus,
              .partners = job.gpus,
              .run_if_busy = job.if_busy == IfBusy::run,
              .pattern = job.pattern,
              .limits = limits};
  for (const auto& series : job.series()) {
    const bool is_own_pattern = job.pattern && series.info->name.starts_with("roundtrip.");
    order.items.push_back({series.name(), is_own_pattern ? Json(*job.pattern) : Json()});
  }
  return order;
}

Facts stamped_facts(const std::string& host_name, const std::map<std::string, std::string>& labels) {
  Facts facts{{"host.name", host_name}};
  for (const auto& [key, value] : labels) facts["label." + key] = value;
  return facts;
}

Order parse_order(const Field& field) {
  Order order{.items = field.at("items").json(),
              .gpus = field.at("gpus").json(),
              .partners = field.at("partners").json(),
              .host_only = field.at("host_only").boolean(),
              .run_if_busy = field.at("run_if_busy").boolean(),
              .limits = {.allow_busy = field.at("allow_busy").boolean(),
                         .allow_exclusive = field.at("allow_exclusive").boolean()},
              .deadline = std::chrono::milliseconds(field.at("deadline_ms").json().get<std::int64_t>())};
  if (const auto pattern = field.find("pattern")) order.pattern = parse_pattern(*pattern);
  if (const auto managed = field.find("managed")) order.limits.managed = managed->choice<ManagedPolicy>();
  if (const auto cap = field.find("max_memory")) order.limits.max_memory = cap->json().get<Bytes>();
  return order;
}

void to_json(Json& json, const Order& order) {
  json = {{"items", order.items},
          {"partners", order.partners},
          {"gpus", order.gpus},
          {"host_only", order.host_only},
          {"run_if_busy", order.run_if_busy},
          {"allow_busy", order.limits.allow_busy},
          {"allow_exclusive", order.limits.allow_exclusive},
          {"deadline_ms", order.deadline.count()}};
  if (order.pattern) json["pattern"] = *order.pattern;
  if (order.limits.managed) json["managed"] = name_of(*order.limits.managed);
  if (order.limits.max_memory) json["max_memory"] = *order.limits.max_memory;
}

}  // namespace gpumem

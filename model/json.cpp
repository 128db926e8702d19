#include "model/json.hpp"

#include <format>
#include <vector>

#include "model/error.hpp"
#include "model/text.hpp"

template class nlohmann::basic_json<>;

namespace gpumem {
namespace {

constexpr std::size_t max_depth = 32;
constexpr std::size_t max_containers = 500'000;

/// Builds the document from parser events, refusing as it goes what would exhaust the stack or memory.
class BoundedBuilder {
 public:
  explicit BoundedBuilder(Json& root) : root_(root) {}

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(Json::number_integer_t value) { return add(value); }
  bool number_unsigned(Json::number_unsigned_t value) { return add(value); }
  bool number_float(double value, const std::string&) { return add(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  bool binary(Json::binary_t&) { return false; }
  bool start_object(std::size_t) { return open(Json::object()); }
  bool start_array(std::size_t) { return open(Json::array()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    const auto [slot, is_new] = open_.back()->get_ref<Json::object_t&>().try_emplace(name);
    if (!is_new) throw InvalidInput(std::format("JSON key {} appears twice; give it once", quote(name)));
    member_ = &slot->second;
    return true;
  }

  bool parse_error(std::size_t, const std::string&, const Json::exception& error) {
    const std::string_view what = error.what();
    throw InvalidInput(std::format("malformed JSON: {:.300}", what.substr(what.find("] ") + 2)));
  }

 private:
  Json& next_slot() {
    if (open_.empty()) return root_;
    return open_.back()->is_array() ? open_.back()->emplace_back() : *member_;
  }

  bool add(Json value) {
    next_slot() = std::move(value);
    return true;
  }

  bool open(Json container) {
    if (open_.size() == max_depth) {
      throw InvalidInput(std::format("JSON is nested deeper than {} levels; flatten it", max_depth));
    }
    if (++containers_ > max_containers) {
      throw InvalidInput(
          std::format("JSON holds over {} objects and arrays; send it in parts", max_containers));
    }
    open_.push_back(&(next_slot() = std::move(container)));
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  Json& root_;
  Json* member_ = nullptr;
  std::vector<Json*> open_;
  std::size_t containers_ = 0;
};

}  // namespace

Json parse_json(std::string_view text) {
  // The lexer takes a NUL for the end of the input, and would drop what follows in silence.
  if (text.find('\0') != std::string_view::npos) {
    throw InvalidInput("malformed JSON: it holds a NUL byte, as UTF-16 text does; save it as UTF-8");
  }
  Json root;
  BoundedBuilder builder(root);
  Json::sax_parse(text, &builder);
  return root;
}

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace gpumem

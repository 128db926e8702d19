#include "server/address.hpp"

#include <arpa/inet.h>
#include <strings.h>

#include <charconv>
#include <cstdint>

namespace gpumem::server {

std::optional<Address> Address::parse(std::string_view text) {
  const bool bracketed = text.starts_with('[');
  const auto host_end = text.find(bracketed ? ']' : ':');
  if (bracketed && host_end == std::string_view::npos) return std::nullopt;
  Address address{.host = std::string(bracketed ? text.substr(1, host_end - 1) : text.substr(0, host_end))};
  if (address.host.empty() || address.host.find_first_of("/@?# ") != std::string::npos) return std::nullopt;
  text.remove_prefix(address.host.size() + (bracketed ? 2 : 0));
  if (text.empty()) return address;
  std::uint16_t port = 0;
  const auto* end = text.data() + text.size();
  const auto read = std::from_chars(text.data() + 1, end, port);
  if (!text.starts_with(':') || read.ec != std::errc{} || read.ptr != end) return std::nullopt;
  address.port = port;
  return address;
}

std::string Address::text() const {
  const auto name = host.find(':') == std::string::npos ? host : "[" + host + "]";
  return port ? name + ":" + std::to_string(*port) : name;
}

bool Address::is_loopback() const {
  in_addr four{};
  in6_addr six{};
  if (inet_pton(AF_INET, host.c_str(), &four) == 1)
    return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, host.c_str(), &six) == 1) return IN6_IS_ADDR_LOOPBACK(&six);
  return strcasecmp(host.c_str(), "localhost") == 0;
}

}  // namespace gpumem::server

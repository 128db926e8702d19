#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "storage/connection.hpp"

namespace gpumem::storage {

enum class TokenScope { read, run, agent, admin };
constexpr auto names_of(TokenScope) { return std::array{"read", "run", "agent", "admin"}; }

struct Token {
  std::string name;
  TokenScope scope = TokenScope::read;
  bool enrols = false;  ///< An agent's token that is good only for getting new hosts tokens of their own.
  std::optional<std::string> host;  ///< The one host for which an agent's token speaks.
  std::string id;
  Time created_at = now();
  std::optional<Time> revoked_at;
};

/// A random string fit to be a token's secret.
std::string new_secret();

/// Stores only a digest of the secret. Returns the token's id.
std::string add_token(Connection& db, const Token& token, const std::string& secret);
/// Finds revoked tokens too.
std::optional<Token> find_token(Connection& db, const std::string& secret);
std::vector<Token> list_tokens(Connection& db);
bool has_had_tokens(Connection& db);
bool is_revoked(Connection& db, const std::string& id);
bool host_has_token(Connection& db, const std::string& host);

/// Ties the token to this host unless it has one. Returns the host that it speaks for.
std::string bind_token(Connection& db, const std::string& id, const std::string& host);
void revoke_token(Connection& db, const std::string& id);

}  // namespace gpumem::storage

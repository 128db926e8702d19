#include "storage/tokens.hpp"

#include <openssl/rand.h>
#include <openssl/sha.h>

#include <span>

namespace gpumem::storage {
namespace {

using Bytes32 = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

std::string hex(std::span<const unsigned char> bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const auto byte : bytes) text.append({digits[byte >> 4], digits[byte & 15]});
  return text;
}

std::string random_hex(std::size_t bytes) {
  Bytes32 random;
  if (RAND_bytes(random.data(), random.size()) != 1) throw std::runtime_error("no random numbers to be had");
  return hex(std::span(random).first(bytes));
}

/// A secret is 256 random bits, so a fast hash with no salt gives nothing away.
std::string digest_of(const std::string& secret) {
  Bytes32 digest;
  SHA256(reinterpret_cast<const unsigned char*>(secret.data()), secret.size(), digest.data());
  return hex(digest);
}

std::vector<Token> select_tokens(Connection& db, const std::string& rest, Parameters parameters = {}) {
  std::vector<Token> tokens;
  auto row = db.query("SELECT name, scope, enrols, host, id, created_at, revoked_at FROM tokens " + rest,
                      parameters);
  while (row.next()) {
    tokens.push_back({.name = row.text(0),
                      .scope = row.choice<TokenScope>(1),
                      .enrols = row.integer(2) != 0,
                      .host = row.is_null(3) ? std::nullopt : std::optional(row.text(3)),
                      .id = row.text(4),
                      .created_at = row.time(5),
                      .revoked_at = row.maybe_time(6)});
  }
  return tokens;
}

}  // namespace

std::string new_secret() { return "gpumem_" + random_hex(sizeof(Bytes32)); }

std::string add_token(Connection& db, const Token& token, const std::string& secret) {
  auto id = random_hex(6);
  db.execute(
      "INSERT INTO tokens (id, digest, name, scope, enrols, host, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
      {id, digest_of(secret), token.name, token.scope, token.enrols, token.host, token.created_at});
  return id;
}

std::optional<Token> find_token(Connection& db, const std::string& secret) {
  const auto tokens = select_tokens(db, "WHERE digest = ?", {digest_of(secret)});
  return tokens.empty() ? std::nullopt : std::optional(tokens.front());
}

std::vector<Token> list_tokens(Connection& db) { return select_tokens(db, "ORDER BY rowid"); }

bool has_had_tokens(Connection& db) { return db.integer("SELECT 1 FROM tokens LIMIT 1").has_value(); }

bool is_revoked(Connection& db, const std::string& id) {
  return db.integer("SELECT revoked_at FROM tokens WHERE id = ?", {id}).has_value();
}

bool host_has_token(Connection& db, const std::string& host) {
  return db.integer("SELECT 1 FROM tokens WHERE host = ? AND revoked_at IS NULL", {host}).has_value();
}

std::string bind_token(Connection& db, const std::string& id, const std::string& host) {
  db.execute("UPDATE tokens SET host = ? WHERE id = ? AND host IS NULL", {host, id});
  return db.text("SELECT host FROM tokens WHERE id = ?", {id}).value();
}

void revoke_token(Connection& db, const std::string& id) {
  db.execute("UPDATE tokens SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL", {now(), id});
}

}  // namespace gpumem::storage

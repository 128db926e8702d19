#include "storage/connection.hpp"

#include <SQLiteCpp/SQLiteCpp.h>

namespace gpumem::storage {
namespace {

constexpr int busy_timeout_ms = 10'000;

template <class Call>
auto translating_errors(Call call) {
  try {
    return call();
  } catch (const SQLite::Exception& error) {
    throw StorageError(error.what());
  }
}

struct Binder {
  SQLite::Statement& statement;
  int index;

  void operator()(std::monostate) const { statement.bind(index); }
  void operator()(Blob blob) const {
    statement.bind(index, blob.bytes.empty() ? "" : blob.bytes.data(), static_cast<int>(blob.bytes.size()));
  }
  void operator()(const auto& value) const { statement.bind(index, value); }
};

}  // namespace

Rows::Rows(Slot statement, Slot& home) : statement_(std::move(statement)), home_(&home) {}
Rows::Rows(Rows&&) noexcept = default;

Rows::~Rows() {
  if (!statement_) return;
  statement_->tryReset();
  *home_ = std::move(statement_);
}

bool Rows::next() {
  return translating_errors([&] { return statement_->executeStep(); });
}

bool Rows::is_null(int column) const { return statement_->isColumnNull(column); }
std::int64_t Rows::integer(int column) const { return statement_->getColumn(column).getInt64(); }
double Rows::number(int column) const { return statement_->getColumn(column).getDouble(); }

std::string_view Rows::bytes(int column) const {
  const auto value = statement_->getColumn(column);
  const auto* start = static_cast<const char*>(value.getBlob());
  return {start, static_cast<std::size_t>(value.getBytes())};
}

Connection::Connection(const std::filesystem::path& file)
    : database_(translating_errors([&] {
        return std::make_unique<SQLite::Database>(std::filesystem::absolute(file).string(),
                                                  SQLite::OPEN_READWRITE | SQLite::OPEN_NOMUTEX,
                                                  busy_timeout_ms);
      })) {}

Connection::~Connection() = default;

Rows Connection::query(std::string_view sql, Parameters parameters) {
  return translating_errors([&] {
    auto cached = statements_.find(sql);
    if (cached == statements_.end()) cached = statements_.emplace(sql, nullptr).first;
    auto statement = std::move(cached->second);
    if (!statement) statement = std::make_unique<SQLite::Statement>(*database_, cached->first);
    int index = 0;
    for (const auto& parameter : parameters) std::visit(Binder{*statement, ++index}, parameter.value);
    return Rows(std::move(statement), cached->second);
  });
}

std::optional<std::int64_t> Connection::integer(std::string_view sql, Parameters parameters) {
  auto row = query(sql, parameters);
  return row.next() && !row.is_null(0) ? std::optional(row.integer(0)) : std::nullopt;
}

std::optional<std::string> Connection::text(std::string_view sql, Parameters parameters) {
  auto row = query(sql, parameters);
  return row.next() && !row.is_null(0) ? std::optional(row.text(0)) : std::nullopt;
}

int Connection::execute(std::string_view sql, Parameters parameters) {
  query(sql, parameters).next();
  return database_->getChanges();
}

void Connection::execute_script(const std::string& sql) {
  translating_errors([&] { return database_->exec(sql); });
}

void Connection::roll_back() noexcept { database_->tryExec("ROLLBACK"); }

}  // namespace gpumem::storage

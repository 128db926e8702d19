#include "server/courier.hpp"

#include "model/text.hpp"
#include "server/log.hpp"
#include "storage/outbox.hpp"

namespace gpumem::server {
namespace {

using storage::Connection;

constexpr std::size_t most_runs_at_once = 32;

/// Whether the fault lies with what was sent, rather than with the hub, the token or the way there.
bool blames_the_runs(const Refused& refusal) {
  return refusal.status == 413 || refusal.code == "bad_run" || refusal.code == "id_taken" ||
         refusal.code == "other_host";
}

}  // namespace

bool Courier::deliver_some() {
  const auto runs =
      database_.read([](Connection& db) { return storage::undelivered_runs(db, most_runs_at_once); });
  if (!runs.empty()) deliver(runs);
  return !runs.empty();
}

void Courier::retry_rejected() {
  for (const auto& rejection : database_.read(storage::rejected_runs)) deliver({&rejection.run, 1});
}

/// The hub takes all or none, so a batch that it refuses is halved until the runs at fault stand alone.
void Courier::deliver(std::span<const storage::RunNumber> runs) {
  std::vector<std::string> documents;
  try {
    database_.read([&](Connection& db) {
      for (const auto run : runs) documents.push_back(storage::run_document(db, run));
    });
    hub_.send("POST", "/v1/runs", {{"agent", host_}, {"clock", format_time(now())}},
              runs.size() == 1 ? documents.front() : "[" + join(documents, ",") + "]");
    database_.write([&](Connection& db) {
      for (const auto run : runs) storage::mark_delivered(db, run);
    });
  } catch (const Refused& refusal) {
    if (!blames_the_runs(refusal)) throw;
    if (runs.size() > 1) {
      deliver(runs.first(runs.size() / 2));
      deliver(runs.subspan(runs.size() / 2));
      return;
    }
    log(LogLevel::warning,
        std::string("the hub rejected a run, which /v1/delivery lists: ") + refusal.what());
    database_.write([&](Connection& db) { storage::mark_rejected(db, runs.front(), refusal.what()); });
  }
}

}  // namespace gpumem::server

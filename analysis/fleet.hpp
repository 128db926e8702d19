#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "model/history.hpp"

namespace gpumem::analysis {

/// Runs closer together than this are one session: they share whatever state the machine was in.
constexpr std::chrono::hours session_gap{1};

/// How much one series of one GPU varies from run to run when nothing changes.
struct Noise {
  double sigma = 0;        ///< In logs; 0 where there are too few runs to tell.
  double persistence = 0;  ///< The correlation between one session and the next.
  bool spans_sessions = false;
};

/// What the recent history of one series on one track comes to.
struct Trace {
  SeriesId series = 0;
  std::size_t count = 0;
  Noise noise;
};

struct Profile {
  std::shared_ptr<const Track> track;
  std::vector<Trace> traces;  ///< In order of their series' ids.

  const Trace* find(SeriesId series) const;
};

/// A history with each track worked through once, so that queries need not. It never changes, so any thread
/// may read it.
class Fleet {
 public:
  /// Takes over what `earlier` has worked out for the tracks that both share.
  explicit Fleet(History history, const Fleet* earlier = nullptr);

  const History& history() const { return history_; }
  const SeriesKey& series(SeriesId id) const { return history_.series[id]; }
  const std::vector<std::shared_ptr<const Profile>>& profiles() const { return profiles_; }

 private:
  History history_;
  std::vector<std::shared_ptr<const Profile>> profiles_;
};

}  // namespace gpumem::analysis

#include "storage/backup.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <format>

#include "storage/database.hpp"

namespace gpumem::storage {
namespace {

namespace fs = std::filesystem;

void require(bool succeeded, const fs::path& path) {
  if (!succeeded) throw StorageError(std::format("{}: {}", path.string(), std::strerror(errno)));
}

void flush(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  require(descriptor >= 0, path);
  const bool flushed = fsync(descriptor) == 0;
  close(descriptor);
  require(flushed, path);
}

/// A copy of a database beside `target`, which is removed unless it is published under that name.
class Draft {
 public:
  Draft(const fs::path& source, const fs::path& target) : Draft(fs::absolute(target)) {
    Connection db(source);
    if (!db.integer("SELECT 1 FROM sqlite_schema WHERE name = 'fact_sets'")) {
      throw StorageError("it is not a database of gpumem's");
    }
    db.execute("VACUUM INTO ?", {path_});
  }
  Draft(const Draft&) = delete;
  ~Draft() { unlink(path_.c_str()); }

  const std::string& path() const { return path_; }
  void publish() const {
    flush(path_);
    require(rename(path_.c_str(), target_.c_str()) == 0, target_);
    flush(target_.parent_path());
  }

 private:
  explicit Draft(fs::path target) : target_(std::move(target)), path_(target_.string() + ".part-XXXXXX") {
    const int descriptor = mkstemp(path_.data());
    require(descriptor >= 0, target_.parent_path());
    close(descriptor);
  }

  fs::path target_;
  std::string path_;
};

/// Root may restore for the daemon's user.
void give_to_owner_of(const fs::path& folder, const fs::path& file) {
  struct stat owner{};
  require(stat(folder.c_str(), &owner) == 0, folder);
  if (geteuid() == 0) require(lchown(file.c_str(), owner.st_uid, owner.st_gid) == 0, file);
}

}  // namespace

void back_up(const fs::path& folder, const fs::path& file) try {
  if (!fs::exists(Database::file_in(folder)))
    throw StorageError("it holds no gpumem data; name it with --data");
  if (fs::exists(file)) throw StorageError(file.string() + " exists; name a new file");
  Draft(Database::file_in(folder), file).publish();
} catch (const StorageError& error) {
  throw StorageError(std::format("cannot back up {}: {}", folder.string(), error.what()));
}

void restore(const fs::path& file, const fs::path& folder) try {
  const auto target = Database::file_in(folder);
  // SQLite would play a log that was left behind into the restored file.
  if (fs::exists(target) || fs::exists(target.string() + "-wal")) {
    throw StorageError(std::format("stop the daemon and move {}* away first", target.string()));
  }
  if (fs::create_directories(folder)) fs::permissions(folder, fs::perms::owner_all);
  const Draft draft(file, target);
  Connection(draft.path())
      .execute_script(
          "UPDATE state SET value = lower(hex(randomblob(16))) WHERE name = 'identity' AND "
          "('hub_identity' NOT IN (SELECT name FROM state) OR 'agent' IN (SELECT role FROM hosts)); "
          "PRAGMA journal_mode = WAL");
  give_to_owner_of(folder, draft.path());
  draft.publish();
} catch (const StorageError& error) {
  throw StorageError(std::format("cannot restore {}: {}", file.string(), error.what()));
}

}  // namespace gpumem::storage

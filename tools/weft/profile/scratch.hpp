#pragma once

#include "profiler/rank.hpp"
#include "support/concat.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <thread>

namespace weft::detail::tool::profile {

/// The folder of a run's raw profiles.
///
/// Where a launcher starts one `weft profile` for each rank, they all meet in one, and the last to
/// finish reports. Each step is a `mkdir`, which is atomic on a network too.
class Scratch {
public:
  /// Runs of one job that have different `purpose`s are kept apart. Throws `std::system_error`.
  Scratch(const std::filesystem::path& parent, std::optional<profiler::Rank> rank,
          const std::string& purpose)
      : rank_(rank) {
    const std::string stem = std::filesystem::absolute(parent) / ".weft-profile-";
    if (!rank_) {
      std::string pattern = stem + "XXXXXX";
      if (mkdtemp(pattern.data()) == nullptr) fail(parent);
      path_ = pattern;
      return;
    }
    // If this rank has been in a folder before, that is an earlier run's.
    for (int run = 0;; ++run) {
      path_ = concat(stem, std::hash<std::string>{}(job_name() + purpose), "-", run);
      if (mkdir(path_.c_str(), S_IRWXU) != 0 && errno != EEXIST) fail(parent);
      struct stat status{};
      if (lstat(path_.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
          status.st_uid != geteuid())
        continue;
      if (mark(concat("started-", rank_->number))) return;
      if (errno != EEXIST && errno != ENOENT) fail(parent);
    }
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    if (!rank_ || reports_) std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

  /// Says that this rank's command has ended, and returns whether this process is to report. After
  /// a failure it does not count on the others, which the launcher is about to kill.
  bool finish(bool failed) {
    using namespace std::chrono_literals;
    if (!rank_) return true;
    mark(concat("finished-", rank_->number));
    const auto deadline = std::chrono::steady_clock::now() + (failed ? 500ms : 10s);
    for (; count("finished-") < rank_->count; std::this_thread::sleep_for(10ms)) {
      if (count("started-") == 0 || (!failed && count("started-") > count("finished-")))
        return false;
      if (std::chrono::steady_clock::now() > deadline) break;
    }
    return reports_ = mark("reported");
  }

  /// The ranks that have not finished here.
  std::int64_t missing() const { return rank_ ? rank_->count - count("finished-") : 0; }

private:
  [[noreturn]] static void fail(const std::filesystem::path& parent) {
    const int error = errno;
    throw std::system_error(error, std::generic_category(),
                            "cannot make a folder in \"" + parent.string() +
                                "\" (--scratch chooses another)");
  }

  /// With no name, the ranks of one machine still have one parent.
  static std::string job_name() {
    std::string name;
    for (const char* variable : {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "PMI_JOBID",
                                 "SLURM_JOB_ID", "SLURM_STEP_ID"})
      name += setting(variable);
    return name.empty() ? std::to_string(getppid()) : name;
  }

  bool mark(const std::string& name) const { return mkdir((path_ / name).c_str(), S_IRWXU) == 0; }

  std::int64_t count(std::string_view prefix) const {
    std::int64_t found = 0;
    std::error_code gone;
    for (std::filesystem::directory_iterator entry(path_, gone), end; entry != end;
         entry.increment(gone))
      found += entry->path().filename().native().starts_with(prefix) ? 1 : 0;
    return found;
  }

  std::optional<profiler::Rank> rank_;
  std::filesystem::path path_;
  bool reports_ = false;
};

} // namespace weft::detail::tool::profile

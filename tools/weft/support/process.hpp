/// Running other programs. Arguments reach them as they are: no shell is involved.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace weft::detail::tool {

using Arguments = std::vector<std::string>;

struct Command {
  Arguments arguments; ///< The program comes first, as a path or a name on `PATH`.
  std::map<std::string, std::string> environment{}; ///< Set on top of this process's.
};

struct Outcome {
  int status = 0; ///< The exit status, if `signal` is 0.
  int signal = 0;
  std::string out{}, err{}; ///< From `capture` only.

  bool succeeded() const { return status == 0 && signal == 0; }
  /// Completes "the program ...": "exited with status 3".
  std::string describe() const;
};

/// Runs `command` and waits. Meanwhile, a signal that would end this process ends the command
/// instead, so that the caller can clean up. Throws `std::system_error` if it cannot start.
Outcome run(const Command& command);

/// Like `run`, but keeps what the command prints.
Outcome capture(const Command& command);

/// Replaces this process with `command`.
[[noreturn]] void become(const Command& command);

/// Ends this process as a command ended, by its signal too.
[[noreturn]] void end_like(const Outcome& outcome);

/// A private folder that is removed, with all in it, at the end of a scope.
class TemporaryFolder {
public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

private:
  std::filesystem::path path_;
};

} // namespace weft::detail::tool

#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <random>
#include <string>
#include <system_error>

namespace weft::detail::tool::profile {

/// A file that is checked before a run and written after it. Until then, an old one is left alone.
class OutputFile {
public:
  /// Throws `std::system_error` if it could not be written.
  explicit OutputFile(std::filesystem::path path) : path_(std::move(path)) {
    struct stat status{};
    if (stat(path_.c_str(), &status) == 0) {
      if (S_ISDIR(status.st_mode)) fail(EISDIR);
      if (access(path_.c_str(), W_OK) != 0) fail(errno);
      return;
    }
    if (errno != ENOENT || !path_.has_filename()) fail(errno);
    // Only an attempt tells, for root and on a network.
    const std::string draft = draft_path();
    const int file = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (file < 0) fail(errno);
    close(file);
    unlink(draft.c_str());
  }

  /// A plain file is replaced only once the new one is whole.
  void write(std::string_view text) const {
    struct stat old{};
    const bool exists = lstat(path_.c_str(), &old) == 0;
    const std::string draft = draft_path();
    int file = exists && !S_ISREG(old.st_mode) ? -1
                                               : open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL,
                                                      exists ? old.st_mode & 0777 : 0666);
    const bool is_draft = file >= 0;
    // Standard output may be a file that holds what the command printed.
    const int mode = path_.native().starts_with("/dev/") ? O_APPEND : O_TRUNC;
    if (!is_draft) file = open(path_.c_str(), O_WRONLY | O_CREAT | mode, 0666);
    if (file < 0) fail(errno);
    int error = 0;
    while (!text.empty() && error == 0) {
      const ssize_t written = ::write(file, text.data(), text.size());
      if (written >= 0) text.remove_prefix(written);
      if (written < 0 && errno != EINTR) error = errno;
    }
    if (close(file) != 0 && error == 0) error = errno;
    if (is_draft && error == 0 && rename(draft.c_str(), path_.c_str()) != 0) error = errno;
    if (is_draft && error != 0) unlink(draft.c_str());
    if (error != 0) fail(error);
  }

private:
  [[noreturn]] void fail(int error) const {
    throw std::system_error(error, std::generic_category(),
                            "cannot write \"" + path_.string() + "\"");
  }

  std::string draft_path() const {
    return path_.parent_path() / (".weft-draft-" + std::to_string(std::random_device()()));
  }

  std::filesystem::path path_;
};

} // namespace weft::detail::tool::profile

/// The lines of a text file, however it is packed or ends them.
#pragma once

#include "sparse/arguments.hpp"

#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct gzFile_s; // NOLINT(readability-identifier-naming): it is zlib's.

namespace weft::sparse::detail {

class Lines {
public:
  /// The file may be gzipped, and may start with the byte-order mark of UTF-8 or UTF-16.
  explicit Lines(std::string path);

  /// Moves to the start of the next line. False at the end of the file.
  bool next() {
    if (number_ != 0) {
      while (!is_end(*cursor)) ++cursor;
      cursor += cursor[0] == '\r' && cursor[1] == '\n' ? 2 : 1;
    }
    if (cursor >= whole_end_ && !refill()) return false;
    ++number_;
    return true;
  }

  static bool is_end(char letter) { return letter == '\n' || letter == '\r'; }
  /// Where the last line can be scanned to, at least.
  const char* limit() const { return whole_end_; }

  /// Throws a `UsageError` that gives the file and the line.
  template <class... Parts> [[noreturn]] void fail(const Parts&... parts) const {
    refuse(path_, ":", std::max<Index>(number_, 1), ": ", parts...);
  }

  /// Within the current line, which always has an end. Its reader moves it.
  const char* cursor = nullptr;

private:
  static constexpr std::size_t longest_line = std::size_t{1} << 20;
  enum class Encoding { bytes, utf16_little, utf16_big };

  bool refill();
  std::size_t read_bytes(char* to, std::size_t count);
  std::size_t read_letters(char* to, std::size_t count);

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  Encoding encoding_ = Encoding::bytes;
  std::vector<char> buffer_;
  const char* whole_end_ = nullptr; ///< Of the whole lines in the buffer.
  char* end_ = nullptr;
  Index number_ = 0;
};

} // namespace weft::sparse::detail

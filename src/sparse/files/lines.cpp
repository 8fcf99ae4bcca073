#include "sparse/files/lines.hpp"

#include <zlib.h>

#include <algorithm>
#include <system_error>

namespace weft::sparse::detail {

Lines::Lines(std::string path)
    : path_(std::move(path)), file_(gzopen(path_.c_str(), "rbe"), gzclose) {
  if (!file_) refuse("cannot read \"", path_, "\": ", std::generic_category().message(errno), ".");
  gzbuffer(file_.get(), 1U << 16);
  buffer_.resize(longest_line + 2);
  cursor = whole_end_ = end_ = buffer_.data();
  std::string_view start(end_, read_bytes(end_, 2));
  if (start == "\xff\xfe") encoding_ = Encoding::utf16_little;
  if (start == "\xfe\xff") encoding_ = Encoding::utf16_big;
  if (start == "\xef\xbb") start = {end_, 2 + read_bytes(end_ + 2, 1)};
  if (encoding_ == Encoding::bytes && start != "\xef\xbb\xbf") end_ += start.size();
}

std::size_t Lines::read_bytes(char* to, std::size_t count) {
  const int got = gzread(file_.get(), to, static_cast<unsigned>(count));
  const int cause = errno;
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO)
    refuse("cannot read \"", path_, "\": ", std::generic_category().message(cause), ".");
  if (status != Z_OK || got < 0)
    refuse("cannot read \"", path_, "\": its gzip data is ",
           status == Z_BUF_ERROR ? "cut short" : "damaged", ", somewhere after line ", number_,
           ".");
  return static_cast<std::size_t>(got);
}

/// Only comments can hold letters beyond ASCII, so those need not survive.
std::size_t Lines::read_letters(char* to, std::size_t count) {
  if (encoding_ == Encoding::bytes) return read_bytes(to, count);
  std::vector<char> wide(2 * count);
  const std::size_t got = read_bytes(wide.data(), wide.size()) / 2;
  const std::size_t low = encoding_ == Encoding::utf16_little ? 0 : 1;
  for (std::size_t i = 0; i < got; ++i)
    to[i] = wide[2 * i + 1 - low] == 0 ? wide[2 * i + low] : '?';
  return got;
}

bool Lines::refill() {
  char* const start = buffer_.data();
  end_ = std::copy(whole_end_, static_cast<const char*>(end_), start);
  end_ += read_letters(end_, start + longest_line - end_);
  cursor = whole_end_ = start;
  if (end_ == start) {
    *start = '\n';
    return false;
  }
  if (end_ < start + longest_line) {
    if (!is_end(end_[-1])) *end_++ = '\n';
    *end_ = '\0';
    whole_end_ = end_;
    return true;
  }
  // A last carriage return may be half of a line's end.
  const std::string_view text(start, longest_line - (end_[-1] == '\r' ? 1 : 0));
  const std::size_t last = text.find_last_of("\r\n");
  if (last == std::string_view::npos) {
    ++number_;
    fail("this line is longer than ", longest_line, " bytes. Is this a Matrix Market file?");
  }
  whole_end_ = start + last + 1;
  return true;
}

} // namespace weft::sparse::detail

#include "runtime/report/prints.hpp"

#include "contract/print_format.hpp"
#include "contract/report.hpp"
#include "platform/process_limits.hpp"
#include "support/concat.hpp"

#include <array>
#include <bit>
#include <cstdio>
#include <cstring>

namespace weft::detail {
namespace {

using Words = std::span<const std::uint64_t>;

Words take(Words& words, std::size_t count) {
  const Words front = words.first(std::min(count, words.size()));
  words = words.subspan(front.size());
  return front;
}

std::uint64_t take_one(Words& words) {
  const Words front = take(words, 1);
  return front.empty() ? 0 : front[0];
}

template <class... Values>
void append_formatted(std::string& text, const std::string& format, Values... values) {
  const int length = std::snprintf(nullptr, 0, format.c_str(), values...);
  if (length <= 0) return;
  const std::size_t start = text.size();
  text.resize(start + static_cast<std::size_t>(length));
  static_cast<void>(
      std::snprintf(&text[start], static_cast<std::size_t>(length) + 1, format.c_str(), values...));
}

void append_conversion(std::string& text, const contract::FormatPiece& piece, Words& words) {
  std::array<int, 2> stars{};
  for (int star = 0; star < piece.stars(); ++star) stars[star] = static_cast<int>(take_one(words));
  const auto append = [&](std::string_view length, auto value) {
    const std::string format = concat("%", piece.options, length) + piece.conversion;
    switch (piece.stars()) {
    case 0: return append_formatted(text, format, value);
    case 1: return append_formatted(text, format, stars[0], value);
    default: return append_formatted(text, format, stars[0], stars[1], value);
    }
  };
  if (piece.conversion == 's') {
    const auto bytes = std::as_bytes(take(words, contract::print_string_words));
    append("", std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()).c_str());
  } else if (piece.takes_double()) {
    append("", std::bit_cast<double>(take_one(words)));
  } else if (piece.conversion == 'p') {
    append("", std::bit_cast<const void*>(take_one(words)));
  } else if (piece.length.empty() || piece.length.front() == 'h') {
    append(piece.length, static_cast<int>(take_one(words)));
  } else {
    append("ll", static_cast<long long>(take_one(words)));
  }
}

} // namespace

std::string format_print(std::string_view format, Words arguments) {
  const auto pieces = contract::parse_format(format);
  if (!pieces) return std::string(format);
  std::string text;
  for (const contract::FormatPiece& piece : *pieces) {
    text += piece.text;
    if (piece.conversion == '%') text += '%';
    if (piece.takes_value()) append_conversion(text, piece, arguments);
  }
  return text;
}

void Prints::add(const contract::ReportSite& site, Words arguments) {
  calls_.push_back({&site, arguments.size()});
  words_.insert(words_.end(), arguments.begin(), arguments.end());
}

void Prints::write_all() const {
  std::string output;
  std::string errors;
  Words words = words_;
  for (const auto& [site, count] : calls_)
    (site->kind == contract::ReportSite::Kind::print ? output : errors) +=
        format_print(site->text, take(words, count));
  print_now(stdout, output);
  if (!errors.empty()) print_now(stderr, errors);
  if (dropped == 0) return;
  print_now(stderr, concat("weft: ", dropped,
                           " printf calls in kernels did not fit their buffer. Print less, or wait "
                           "more often.\n"));
}

} // namespace weft::detail

/// The words and numbers on the lines of a Matrix Market file.
#pragma once

#include "sparse/files/lines.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace weft::sparse::detail {

class Fields : public Lines {
public:
  using Lines::Lines;

  /// Moves to the next line that is neither blank nor a comment.
  bool next_with_data() {
    while (next())
      if (!at_end()) return true;
    return false;
  }

  /// Whether only blanks or a comment are left on the line.
  bool at_end() {
    skip_blanks();
    return is_end(*cursor) || *cursor == '%';
  }

  void expect_end(const char* after) {
    if (!at_end()) fail("there is more after ", after, ": ", quoted(word()), ".");
  }

  std::string_view word() {
    skip_blanks();
    const char* first = cursor;
    while (!ends_word(*cursor)) ++cursor;
    return {first, cursor};
  }

  Index integer(const char* what) {
    constexpr int most_digits = 18;
    skip_blanks();
    const char* first = cursor + (*cursor == '+' ? 1 : 0);
    const char* last = first;
    std::uint64_t value = 0;
    for (; *last >= '0' && *last <= '9'; ++last) value = 10 * value + (*last - '0');
    if (last == first || last - first > most_digits || !ends_word(*last))
      reject(what, "a whole number from 0 to 10^18");
    cursor = last;
    return static_cast<Index>(value);
  }

  template <class T> T real() {
    skip_blanks();
    T value = 0;
    const auto [last, error] = std::from_chars(cursor, limit(), value);
    if (error != std::errc{} || !ends_word(*last)) return unusual_real<T>();
    cursor = last;
    return value;
  }

  static std::string quoted(std::string_view text) {
    constexpr std::size_t longest = 40;
    std::string shown(text.substr(0, longest));
    std::ranges::replace_if(shown, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
    return concat("\"", shown, text.size() > longest ? "..." : "", "\"");
  }

private:
  static bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }
  static bool ends_word(char letter) { return is_blank(letter) || is_end(letter); }
  void skip_blanks() {
    while (is_blank(*cursor)) ++cursor;
  }

  [[noreturn]] void reject(const char* what, const char* wanted) {
    if (at_end()) fail(what, " is missing.");
    fail(what, " is ", quoted(word()), ", which is not ", wanted, ".");
  }

  /// Takes a plus sign, Fortran's exponents, and what is too small to hold.
  template <class T> [[gnu::noinline]] T unusual_real() {
    const char* start = cursor;
    std::string text(word());
    if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);
    std::size_t mark = text.find_first_of("dDeE");
    // With an exponent of three digits, Fortran leaves the letter out.
    const bool lacks_letter = text.size() > 4 && text.find('.') < text.size() - 4 &&
                              (text.end()[-4] == '-' || text.end()[-4] == '+');
    if (mark == std::string::npos && lacks_letter) text.insert(mark = text.size() - 4, "e");
    if (mark != std::string::npos) text[mark] = 'e';

    T value = 0;
    const char* end = text.data() + text.size();
    const auto [last, error] = std::from_chars(text.data(), end, value);
    if (last == end && error == std::errc{}) return value;
    long double wide = 0;
    if (last == end && std::from_chars(text.data(), end, wide).ec == std::errc{} &&
        std::abs(wide) < 1)
      return static_cast<T>(wide);
    cursor = start;
    if (last != end || text.empty()) reject("the value", "a number");
    reject("the value",
           sizeof(T) == 4 ? "within the range of float" : "within the range of double");
  }
};

} // namespace weft::sparse::detail

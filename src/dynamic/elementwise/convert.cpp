#include "dynamic/elementwise/loop.hpp"
#include "dynamic/elementwise/numbers.hpp"

#include <limits>

namespace weft::detail::dynamic {
namespace {

template <std::integral To, std::floating_point From> To saturated(From x) {
  using Limits = std::numeric_limits<To>;
  constexpr auto low = static_cast<From>(Limits::min());
  constexpr From beyond = 2 * static_cast<From>(To{1} << (Limits::digits - 1));
  const auto within = static_cast<To>(x > low && x < beyond ? x : From{0});
  return x >= beyond ? Limits::max() : x <= low ? Limits::min() : within;
}

/// It takes NumPy's way on x86-64, so that -1.0 is the largest unsigned number.
template <std::integral To, std::floating_point From> To truncated(From x) {
  if constexpr (std::is_same_v<To, std::uint64_t>)
    return x < 0 ? static_cast<To>(saturated<std::int64_t>(x)) : saturated<To>(x);
  else if constexpr (sizeof(To) == 8 || std::is_same_v<To, std::uint32_t>)
    return static_cast<To>(saturated<std::int64_t>(x));
  else
    return static_cast<To>(saturated<std::int32_t>(x));
}

/// Rounds to odd, after which rounding to 16 bits gives what one rounding would have.
template <class From> float for_rounding_again(From x) {
  if constexpr (std::is_same_v<From, double>) {
    const auto nearest = static_cast<float>(x);
    const bool is_above = std::abs(double{nearest}) > std::abs(x);
    const bool is_below = std::abs(double{nearest}) < std::abs(x);
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(nearest) - (is_above ? 1 : 0)) |
                                (is_above || is_below ? 1 : 0));
  } else if constexpr (std::integral<From> && sizeof(From) >= 4) {
    using Size = std::make_unsigned_t<From>;
    const Size size = std::cmp_less(x, 0) ? 0 - static_cast<Size>(x) : static_cast<Size>(x);
    const Size lost = (Size{1} << std::bit_width(size >> 24)) - 1;
    const auto exact = static_cast<float>((size | ((size & lost) + lost)) & ~lost);
    return std::cmp_less(x, 0) ? -exact : exact;
  } else {
    return static_cast<float>(x);
  }
}

template <class To, class From> To converted(From x) {
  if constexpr (HalfPrecision<From>)
    return converted<To>(static_cast<float>(x));
  else if constexpr (std::is_same_v<To, bool>)
    return x != From{};
  else if constexpr (ComplexNumber<To> && ComplexNumber<From>)
    return To(x);
  else if constexpr (ComplexNumber<From>)
    return converted<To>(x.real());
  else if constexpr (ComplexNumber<To>)
    return static_cast<typename To::value_type>(x);
  else if constexpr (HalfPrecision<To>)
    return To(for_rounding_again(x));
  else if constexpr (std::integral<To> && std::floating_point<From>)
    return truncated<To>(x);
  else
    return static_cast<To>(x); // NOLINT(bugprone-signed-char-misuse): it is a number.
}

/// Types of one size share a kernel, which is compiled for the member that it meets. `double` is
/// kept apart, since some devices refuse a kernel that so much as mentions it.
template <class First, class... Rest> struct Family {
  using Word = First;

  /// `use(word)`, with the word read as member `number`.
  template <class Use> static auto read(int number, Word word, const Use& use) {
    if constexpr (sizeof...(Rest) > 0)
      if (number != 0) return Family<Rest...>::read(number - 1, as_next(word), use);
    return use(word);
  }

  /// The word that holds `x` as member `number`.
  template <class From> static Word written(int number, From x) {
    if constexpr (sizeof...(Rest) > 0)
      if (number != 0) return __builtin_bit_cast(Word, Family<Rest...>::written(number - 1, x));
    return converted<Word>(x);
  }

private:
  static auto as_next(Word word) {
    using Next = typename Family<Rest...>::Word;
    if constexpr (std::is_same_v<Next, bool>)
      return word != 0;
    else
      return __builtin_bit_cast(Next, word);
  }
};

/// Calls `use(family, number)`.
template <class Use> void with_family(Type type, const Use& use) {
  using One = Family<std::uint8_t, std::int8_t, bool>;
  using Two = Family<std::uint16_t, std::int16_t, Half, BFloat16>;
  using Four = Family<std::uint32_t, std::int32_t, float>;
  using Eight = Family<std::uint64_t, std::int64_t>;
  const Kind kind = info_of(type).kind;
  const int number = type == Type::bfloat16           ? 3
                     : kind == Kind::unsigned_integer ? 0
                     : kind == Kind::signed_integer   ? 1
                                                      : 2;
  if (type == Type::float64) return use(Family<double>{}, 0);
  if (type == Type::complex64) return use(Family<std::complex<float>>{}, 0);
  switch (info_of(type).size) {
  case 1: return use(One{}, number);
  case 2: return use(Two{}, number);
  case 4: return use(Four{}, number);
  case 8: return use(Eight{}, number);
  default: return use(Family<std::complex<double>>{}, 0);
  }
}

template <class From, class To> void launch(const Loop& loop, int from, int to) {
  using Word = typename From::Word;
  map<typename To::Word, Word>(loop, [from = constant(from), to = constant(to)](Word word) {
    return From::read(*from, word, [number = *to](auto x) { return To::written(number, x); });
  });
}

} // namespace

void convert(const Stream& stream, const Array& from, const Array& to) {
  const OperandChecks checks{"convert", stream};
  if (from.type == to.type) {
    checks.is_input("from", from);
    checks.is_output("to", to);
    return copy(&stream, checks.broadcast("from", from, to.extents()).raw(), to.raw());
  }
  const Loop loop(checks, {"to", to}, {{"from", from}});
  with_family(from.type, [&]<class From>(From, int from_number) {
    with_family(to.type, [&]<class To>(To, int to_number) {
      launch<From, To>(loop, from_number, to_number);
    });
  });
}

} // namespace weft::detail::dynamic

/// Draws from the distributions that need more than a formula.
#pragma once

#include <weft/kernel/random.hpp>

#include <bit>

namespace weft::detail::dynamic {

/// Any of 0 to `most` alike, by rejection under a mask.
inline std::uint64_t draw_up_to(Random& random, std::uint64_t most) {
  const std::uint64_t mask = ~std::uint64_t{0} >> std::countl_zero(most | 1U);
  for (;;) {
    const std::uint64_t high = random();
    if (const std::uint64_t bits = (high << 32U | random()) & mask; bits <= most) return bits;
  }
}

/// By the method of Marsaglia and Tsang (2000).
template <class T> T draw_gamma(Random& random, T shape) {
  if (!(shape > 0) || std::isinf(shape)) return shape;
  const T boost = shape < 1 ? std::pow(1 - random.uniform<T>(), 1 / shape) : 1;
  const T d = (shape < 1 ? shape + 1 : shape) - T{1} / 3;
  const T c = 1 / std::sqrt(9 * d);
  for (;;) {
    const T x = random.normal<T>();
    const T step = c * x;
    const T u = random.uniform<T>();
    // v - 1 and log(v), where v is the cube of 1 + step.
    const T excess = step * (3 + step * (3 + step));
    if (step > -1 && std::log(u) <= x * x / 2 + d * (3 * std::log1p(step) - excess))
      return boost * d * (1 + excess);
  }
}

/// Below this mean, counting trials is cheap.
inline constexpr double most_counted = 16;

/// The median trial has a beta distribution, and settles half of them (Knuth, section 3.4.1).
inline std::int64_t draw_binomial(Random& random, std::int64_t trials, double chance) {
  std::int64_t successes = 0;
  while (static_cast<double>(trials) > most_counted) {
    const std::int64_t rank = trials / 2 + 1;
    const double below = draw_gamma(random, static_cast<double>(rank));
    const double median =
        below / (below + draw_gamma(random, static_cast<double>(trials - rank + 1)));
    const bool has_succeeded = median < chance || chance >= 1;
    successes += has_succeeded ? rank : 0;
    trials = has_succeeded ? trials - rank : rank - 1;
    if (chance > 0 && chance < 1)
      chance = has_succeeded ? (chance - median) / (1 - median) : chance / median;
  }
  for (; trials > 0; --trials) successes += random.uniform() < chance ? 1 : 0;
  return successes;
}

/// Likewise, the time of a late arrival has a gamma distribution.
inline std::int64_t draw_poisson(Random& random, double mean) {
  std::int64_t arrivals = 0;
  while (mean > most_counted) {
    const auto rank = static_cast<std::int64_t>(0.875 * mean);
    const double time = draw_gamma(random, static_cast<double>(rank));
    if (time >= mean) return arrivals + draw_binomial(random, rank - 1, mean / time);
    arrivals += rank;
    mean -= time;
  }
  const double least = std::exp(-mean);
  double product = random.uniform();
  for (; product > least; ++arrivals) product *= random.uniform();
  return arrivals;
}

} // namespace weft::detail::dynamic

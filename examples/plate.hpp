// The heat examples' problem: heat spreads through a plate with a cold disc at its centre.
//
// It is the stencil example of ENCCS's GPU programming course, which gives the mean after 500
// steps: 59.281239 on the 2000 x 2000 grid and 55.186342 on 200 x 200.
#pragma once

#include <weft/weft.hpp>

#include <cstdlib>

namespace heat {

using weft::Index;
using Field = weft::Array<double, 2>; // Rows of the plate, and a border one cell wide.

constexpr double spacing = 0.01;
constexpr double diffusivity = 0.5;
constexpr double time_step = 5e-5;
constexpr double coldest = 5;
constexpr double hottest = 85;

inline double initial_temperature(Index i, Index j, Index n) {
  if (i == 0) return hottest;
  if (i == n + 1) return coldest;
  if (j == 0) return 20;
  if (j == n + 1) return 70;
  const Index di = i - n / 2 + 1;
  const Index dj = j - n / 2 + 1;
  const double radius = n / 6.0;
  return di * di + dj * dj < radius * radius ? coldest : 65;
}

inline Field initial_rows(Index first, Index count, Index n, weft::Device device) {
  const Field u({count, n + 2}, device);
  weft::for_each(u.shape(),
                 [=](Index i, Index j) { u(i, j) = initial_temperature(first + i, j, n); });
  return u;
}

inline double one_step_later(const Field& u, Index i, Index j) {
  constexpr double rate = diffusivity * time_step / (spacing * spacing);
  const double neighbours = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1);
  return u(i, j) + rate * (neighbours - 4 * u(i, j));
}

/// `next` gets all the rows of `u` but its first and last, one step later.
inline void advance(const weft::Stream& stream, const Field& u, const Field& next) {
  weft::for_each(stream, u.box().shrunk(1),
                 [=](Index i, Index j) { next(i - 1, j) = one_step_later(u, i, j); });
}

/// The sum of the cells inside the border.
inline double total(const Field& u) {
  const auto cell = [=](Index i, Index j) { return u(i, j); };
  return weft::transform_reduce(u.box().shrunk(1), 0.0, std::plus<>{}, cell).get();
}

/// A whole number from the command line, or -1 if it is not one.
inline Index argument(int argc, char** argv, int place, Index otherwise) {
  char* end = nullptr;
  const Index value = argc > place ? std::strtol(argv[place], &end, 10) : otherwise;
  return end == nullptr || *end == '\0' ? value : -1;
}

} // namespace heat

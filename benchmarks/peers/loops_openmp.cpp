// The peers of cases/loops.cpp in OpenMP, each in the best order for its memory.
#include "loop_bodies.hpp"
#include "module.hpp"
#include "openmp_team.hpp"

#include <algorithm>
#include <iterator>

namespace weft::detail::bench {
namespace {

using Index = std::int64_t;

float* floats(void* address) { return static_cast<float*>(address); }

void copy(const Operands& on) {
  const float* in = floats(on.a);
  float* out = floats(on.b);
#pragma omp parallel for simd schedule(simd : static)
  for (Index i = 0; i < on.length; ++i) out[i] = in[i];
}

/// Of each of `rows` square matrices, in blocks.
void transpose(const Operands& on) {
  constexpr Index block = 32;
  const float* in = floats(on.a);
  float* out = floats(on.b);
  const Index n = on.length;
#pragma omp parallel for collapse(3) schedule(static)
  for (Index matrix = 0; matrix < on.rows; ++matrix)
    for (Index top = 0; top < n; top += block)
      for (Index left = 0; left < n; left += block)
        for (Index i = top; i < top + block; ++i)
          for (Index j = left; j < left + block; ++j)
            out[(matrix * n + i) * n + j] = in[(matrix * n + j) * n + i];
}

template <class Tally> void tally(const Operands& on) {
  using Cell = Tally::Cell;
  const auto* samples = static_cast<const std::uint32_t*>(on.a);
  auto* totals = static_cast<Cell*>(on.b);
#pragma omp parallel for schedule(static) reduction(+ : totals[ : loops::bins])
  for (Index i = 0; i < on.length; ++i)
    Tally::run(samples[i], [&](std::uint32_t bin, Cell amount) { totals[bin] += amount; });
}

template <bool Reorders> void rows(const Operands& on) {
  const float* a = floats(on.a);
  const float* x = floats(on.b);
  const Index n = on.length;
#pragma omp parallel for schedule(static)
  for (Index i = 0; i < n; ++i) {
    float sum = 0;
    if constexpr (Reorders) {
#pragma omp simd reduction(+ : sum)
      for (Index k = 0; k < n; ++k) sum += a[i * n + k] * x[k];
    } else {
      for (Index k = 0; k < n; ++k) sum += a[i * n + k] * x[k];
    }
    floats(on.c)[i] = sum;
  }
}

void product(const Operands& on) {
  const float* a = floats(on.a);
  const float* b = floats(on.b);
  const Index n = on.length;
#pragma omp parallel for schedule(static)
  for (Index i = 0; i < n; ++i) {
    float* row = floats(on.c) + i * n;
    std::fill_n(row, n, 0.0F);
    for (Index k = 0; k < n; ++k) {
#pragma omp simd
      for (Index j = 0; j < n; ++j) row[j] += a[i * n + k] * b[k * n + j];
    }
  }
}

template <class Stencil> void stencil(const Operands& on) {
  const float* in = floats(on.a);
  float* out = floats(on.b);
  const Index n = on.length;
#pragma omp parallel for collapse(2) schedule(static)
  for (Index z = Stencil::radius; z < n - Stencil::radius; ++z)
    for (Index y = Stencil::radius; y < n - Stencil::radius; ++y) {
#pragma omp simd
      for (Index x = Stencil::radius; x < n - Stencil::radius; ++x)
        out[(z * n + y) * n + x] = Stencil::of(
            [&](int dz, int dy, int dx) { return in[((z + dz) * n + y + dy) * n + x + dx]; });
    }
}

const PeerKernel kernels[] = {{"copy", copy},
                              {"transpose", transpose},
                              {"counts", tally<loops::Counts>},
                              {"weights", tally<loops::Weights>},
                              {"deposit", tally<loops::Deposit>},
                              {"rows/ordered", rows<false>},
                              {"rows/reassociated", rows<true>},
                              {"product", product},
                              {"7", stencil<loops::Star<1>>},
                              {"25", stencil<loops::Star<4>>},
                              {"27", stencil<loops::Cube>}};

} // namespace

const PeerModule* weft_peer_module() { return module_of("cpu", start_team, kernels); }

} // namespace weft::detail::bench

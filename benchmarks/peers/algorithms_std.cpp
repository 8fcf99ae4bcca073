// The peers of the algorithms on CPUs: libstdc++'s parallel algorithms, on TBB. It has no histogram
// and no matrix product, so those are plain OpenMP.
#include "module.hpp"

#include <algorithm>
#include <cmath>
#include <execution>
#include <iterator>
#include <numeric>
#include <span>
#include <string>

#ifndef _PSTL_PAR_BACKEND_TBB
#error "Without TBB, the parallel algorithms run on one thread."
#endif

namespace weft::detail::bench {
namespace {

using Index = std::int64_t;

constexpr auto& policy = std::execution::par_unseq;

template <class T = float> T* as(void* address) { return static_cast<T*>(address); }
template <class T = float> T* begin(const Operands& on) { return as<T>(on.a); }
template <class T = float> T* end(const Operands& on) { return as<T>(on.a) + on.length; }

constexpr auto positive = [](float x) { return x > 0; };

void sum(const Operands& on) { *as(on.total) = std::reduce(policy, begin(on), end(on)); }
void minimum(const Operands& on) { *as(on.total) = *std::min_element(policy, begin(on), end(on)); }

void argmin(const Operands& on) {
  *as<Index>(on.total) = std::min_element(policy, begin(on), end(on)) - begin(on);
}

void dot(const Operands& on) {
  *as(on.total) = std::transform_reduce(policy, begin(on), end(on), as(on.b), 0.0F);
}

void norm(const Operands& on) {
  const auto square = [](float x) { return x * x; };
  *as(on.total) = std::sqrt(
      std::transform_reduce(policy, begin(on), end(on), 0.0F, std::plus<float>{}, square));
}

void count_if(const Operands& on) {
  *as<Index>(on.total) = std::count_if(policy, begin(on), end(on), positive);
}

void any_of(const Operands& on) {
  *as<bool>(on.total) = std::any_of(policy, begin(on), end(on), [](float x) { return x > 8; });
}

template <class T> void scan(const Operands& on) {
  std::inclusive_scan(policy, begin<T>(on), end<T>(on), as<T>(on.b));
}

void copy_if(const Operands& on) {
  *as<Index>(on.total) = std::copy_if(policy, begin(on), end(on), as(on.b), positive) - as(on.b);
}

void unique(const Operands& on) {
  *as<Index>(on.total) = std::unique_copy(policy, begin(on), end(on), as(on.b)) - as(on.b);
}

void histogram(const Operands& on) {
  constexpr int bins = 256;
  const float* x = begin(on);
  int* counts = as<int>(on.b);
  std::fill_n(counts, bins, 0);
#pragma omp parallel for reduction(+ : counts[ : bins])
  for (Index i = 0; i < on.length; ++i)
    if (x[i] >= 0 && x[i] < 1) ++counts[static_cast<int>(x[i] * bins)];
}

void transform(const Operands& on) {
  std::transform(policy, begin(on), end(on), as(on.b), [](float x) { return 2 * x; });
}

void reverse(const Operands& on) { std::reverse(policy, begin(on), end(on)); }

template <class K> void sort(const Operands& on) { std::sort(policy, begin<K>(on), end<K>(on)); }

void merge_sort(const Operands& on) {
  using K = std::uint32_t;
  std::stable_sort(policy, begin<K>(on), end<K>(on), [](K a, K b) { return a < b; });
}

void matmul(const Operands& on) {
  const Index n = on.length;
#pragma omp parallel for
  for (Index i = 0; i < n; ++i) {
    float* __restrict row = as(on.c) + i * n;
    std::fill_n(row, n, 0);
    for (Index k = 0; k < n; ++k)
      for (Index j = 0; j < n; ++j) row[j] += as(on.a)[i * n + k] * as(on.b)[k * n + j];
  }
}

const char* open(int /*ordinal*/) {
  static const std::string description =
      "libstdc++ " + std::to_string(_GLIBCXX_RELEASE) + "'s par_unseq algorithms on TBB";
  return description.c_str();
}

constexpr PeerKernel kernels[] = {{"sum", sum},
                                  {"minimum", minimum},
                                  {"argmin", argmin},
                                  {"dot", dot},
                                  {"norm", norm},
                                  {"count-if", count_if},
                                  {"any-of", any_of},
                                  {"scan/int", scan<int>},
                                  {"scan/float", scan<float>},
                                  {"copy-if", copy_if},
                                  {"unique", unique},
                                  {"histogram", histogram},
                                  {"transform", transform},
                                  {"reverse", reverse},
                                  {"sort/uint32", sort<std::uint32_t>},
                                  {"sort/uint64", sort<std::uint64_t>},
                                  {"sort/float", sort<float>},
                                  {"sort/double", sort<double>},
                                  {"sort/compared", merge_sort},
                                  {"matmul", matmul}};

} // namespace

const PeerModule* weft_peer_module() { return module_of("cpu", open, kernels); }

} // namespace weft::detail::bench

/// What `-fweft-stdpar` costs: the host's allocations beside the C library's, and the standard's
/// algorithms beside the same loops on Weft's own API. Each line is a ratio of median times.
#include <weft/weft.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <execution>
#include <map>
#include <numeric>
#include <string>
#include <thread>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the C library's names.
extern "C" void* __libc_malloc(std::size_t bytes);
extern "C" void __libc_free(void* block);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

using weft::Index;

/// Goes straight to the C library, as `new` would without the flag, less a call.
template <class T> struct Unshared {
  using value_type = T;
  Unshared() = default;
  template <class U> Unshared(const Unshared<U>& /*other*/) {}
  T* allocate(std::size_t count) { return static_cast<T*>(__libc_malloc(count * sizeof(T))); }
  void deallocate(T* block, std::size_t /*count*/) { __libc_free(block); }
  bool operator==(const Unshared&) const = default;
};

volatile double sink = 0;

std::uint64_t mixed(std::uint64_t i) { return i * 0x9e3779b97f4a7c15U >> 33U; }

/// A tree of strings that turns over.
template <template <class> class Allocator> void small_blocks() {
  using String = std::basic_string<char, std::char_traits<char>, Allocator<char>>;
  std::map<std::uint64_t, String, std::less<>, Allocator<std::pair<const std::uint64_t, String>>>
      tree;
  for (std::uint64_t i = 0; i < 200'000; ++i) {
    tree[mixed(i)] = String(20 + i % 200, 'x');
    if (i >= 20'000) tree.erase(mixed(i - 20'000));
  }
  sink = static_cast<double>(tree.size());
}

/// Vectors that grow, to sizes from bytes to megabytes.
template <template <class> class Allocator> void growing_vectors() {
  std::vector<std::vector<double, Allocator<double>>> kept(64);
  for (std::uint64_t i = 0; i < 600; ++i) {
    std::vector<double, Allocator<double>> values;
    while (values.size() < 1U << mixed(i) % 18) values.push_back(1);
    kept[i % 64] = std::move(values);
  }
  sink = kept[0][0];
}

/// Short-lived buffers that are written once.
template <template <class> class Allocator> void buffers() {
  for (std::uint64_t i = 0; i < 20'000; ++i) {
    const std::vector<char, Allocator<char>> buffer(1000 + mixed(i) % 100'000, 1);
    asm volatile("" : : "r"(buffer.data()) : "memory");
  }
}

template <void (*Work)()> void on_every_core() {
  std::vector<std::jthread> threads(weft::device("cpu").info().compute_units);
  for (std::jthread& thread : threads) thread = std::jthread(Work);
}

void race(const char* name, const std::function<void()>& ours, const std::function<void()>& peer,
          int rounds) {
  std::vector<double> seconds[2];
  // The first half warms the heaps up, and tunes the kernels.
  for (int round = 0; round < 2 * rounds; ++round)
    for (const int side : {0, 1}) {
      const auto start = std::chrono::steady_clock::now();
      (side == 0 ? ours : peer)();
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      if (round >= rounds) seconds[side].push_back(taken.count());
    }
  for (std::vector<double>& side : seconds) std::ranges::sort(side);
  std::printf("%-28s %9.3f ms %9.3f ms %6.3f\n", name, 1e3 * seconds[0][rounds / 2],
              1e3 * seconds[1][rounds / 2], seconds[0][rounds / 2] / seconds[1][rounds / 2]);
}

void race_algorithms(Index n) {
  using std::execution::par_unseq;
  constexpr int rounds = 51;
  std::vector<double> a(n);
  const std::vector<double> b(n, 1);
  const std::vector<double> c(n, 2);
  const weft::Array<double> x(n);
  const weft::Array<double> y(n, 1.0);
  const weft::Array<double> z(n, 2.0);
  race(
      "triad",
      [&] {
        std::transform(par_unseq, b.begin(), b.end(), c.begin(), a.begin(),
                       [](double p, double q) { return p + 0.4 * q; });
      },
      [&] {
        weft::for_each(n, [=](Index i) { x[i] = y[i] + 0.4 * z[i]; });
        weft::synchronize();
      },
      rounds);
  race(
      "dot", [&] { sink = std::transform_reduce(par_unseq, b.begin(), b.end(), c.begin(), 0.0); },
      [&] { sink = weft::dot(y, z).get(); }, rounds);
  race(
      "scan", [&] { std::inclusive_scan(par_unseq, b.begin(), b.end(), a.begin()); },
      [&] {
        weft::inclusive_scan(y, x);
        weft::synchronize();
      },
      rounds);
}

} // namespace

int main() try {
  const weft::Device device = weft::default_device();
  std::printf("%-28s %12s %12s  ratio\n", device.id().c_str(), "stdpar", "peer");
  constexpr int rounds = 7;
  race("small blocks", small_blocks<std::allocator>, small_blocks<Unshared>, rounds);
  race("small blocks, every core", on_every_core<small_blocks<std::allocator>>,
       on_every_core<small_blocks<Unshared>>, rounds);
  race("growing vectors", growing_vectors<std::allocator>, growing_vectors<Unshared>, rounds);
  race("buffers", buffers<std::allocator>, buffers<Unshared>, rounds);
  race("buffers, every core", on_every_core<buffers<std::allocator>>,
       on_every_core<buffers<Unshared>>, rounds);
  race_algorithms(Index{1} << (device.info().kind == weft::DeviceKind::gpu ? 26 : 24));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

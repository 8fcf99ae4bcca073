// Measures the default device's roofline, for weft profile.
//
//   weft-roofline NAME     prints bytes, float operations and double operations for each second
//
// NAME is the device's, in case the command saw other devices than this program does.
#include <weft/array.hpp>
#include <weft/error.hpp>
#include <weft/for_each.hpp>

#include <algorithm>
#include <cstdio>

namespace {

using weft::Index;

/// The best of a few batches, each long enough for the device to reach its speed.
template <class Work> double seconds_for(const Work& work) {
  const weft::Stream& stream = weft::default_stream(weft::default_device());
  const auto batch = [&](int calls) {
    const weft::Event start = stream.record();
    for (int call = 0; call < calls; ++call) work();
    return stream.record().since(start) / calls;
  };
  work();
  double best = batch(1);
  const int calls = static_cast<int>(std::clamp(0.01 / best, 1.0, 100.0));
  for (int round = 0; round < 4; ++round) best = std::min(best, batch(calls));
  return best;
}

/// Far more than the caches hold.
double bytes_per_second(const weft::DeviceInfo& info) {
  constexpr std::size_t mebibyte = std::size_t{1} << 20;
  const std::size_t least = (info.kind == weft::DeviceKind::gpu ? 512 : 64) * mebibyte;
  const std::size_t bytes = std::min({std::clamp(4 * info.cache_bytes, least, 1024 * mebibyte),
                                      info.max_allocation, info.memory_bytes / 8});
  const weft::Array<float> x(bytes / sizeof(float), 1.0F);
  const weft::Array<float> y(x.size(), 1.0F);
  return 3.0 * bytes /
         seconds_for([=] { weft::for_each(x.size(), [=](Index i) { y[i] += x[i]; }); });
}

/// Independent chains of multiply-adds.
template <class T> double operations_per_second(const weft::DeviceInfo& info) {
  constexpr int chains = 8;
  constexpr int steps = 1024;
  const Index each = info.kind == weft::DeviceKind::gpu ? 1 << 15 : 1 << 14;
  const weft::Array<T> x(each * info.compute_units, T(0.5));
  const weft::Array<T> y(x.size());
  const auto work = [=] {
    weft::for_each(x.size(), [=](Index i) {
      const T factor = x[i];
      T sums[chains];
#pragma unroll
      for (int chain = 0; chain < chains; ++chain) sums[chain] = factor + T(chain);
#pragma unroll
      for (int step = 0; step < steps; ++step)
        sums[step % chains] = sums[step % chains] * factor + factor;
      y[i] = sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
    });
  };
  return (2.0 * steps + 2 * chains - 1) * x.size() / seconds_for(work);
}

} // namespace

int main(int argc, char** argv) try {
  const weft::Device device = weft::default_device();
  if (argc == 2 && device.name() != argv[1])
    throw weft::Error("here it is another device, the " + device.name());
  const weft::DeviceInfo& info = device.info();
  const double bytes = bytes_per_second(info);
  const double float32 = operations_per_second<float>(info);
  std::printf("%g %g %g\n", bytes, float32,
              info.has_float64 ? operations_per_second<double>(info) : 0);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

// One card under two back ends: the same Weft code on each.
#include "benchmarks/harness/data.hpp"
#include "benchmarks/harness/race.hpp"
#include "cases.hpp"

#include <weft/weft.hpp>

namespace weft::detail::bench {
namespace {

/// `passes` counts the reads and writes of a whole array.
template <class T, class Call, class IsWrong>
Race race_on(const Array<T>& input, int passes, const Call& call, const IsWrong& is_wrong) {
  const auto reset = [=](Index i) { input[i] = static_cast<T>(noise(i, 0)); };
  return {.elements = input.size(),
          .bytes_moved = passes * sizeof(T) * static_cast<double>(input.size()),
          .reset = [=] { for_each(input.size(), reset); },
          .weft = [=](Index) { call(); },
          .check = [=] { return check_on_device(input.device(), input.size(), is_wrong); }};
}

template <class T> Race copy_on(Device device, Index n) {
  const Array<T> a(n, device);
  const Array<T> c(n, device);
  return race_on(
      a, 2, [=] { for_each(n, [=](Index i) { c[i] = a[i]; }); },
      [=](Index i) { return c[i] != noise(i, 0); });
}

template <class T> Race triad_on(Device device, Index n) {
  const Array<T> a(n, device);
  const Array<T> b(n, device);
  const Array<T> c(n, 2, device);
  const auto call = [=, s = static_cast<T>(n % 2 + 3)] {
    for_each(n, [=](Index i) { a[i] = b[i] + s * c[i]; });
  };
  return race_on(b, 3, call, [=](Index i) { return a[i] != noise(i, 0) + 2 * (n % 2 + 3); });
}

template <class T> Race twice_on(Device device, Index n) {
  const Array<T> a(n, device);
  return race_on(
      a, 2, [=] { for_each(n, [=](Index i) { a[i] = 2 * a[i]; }); },
      [=](Index i) { return a[i] != 2 * noise(i, 0); });
}

template <class T> Race sum_on(Device device, Index n) {
  const Array<T> a(n, device);
  const Scalar<T> total(0, device);
  int expected = 0;
  for (Index i = 0; i < n; ++i) expected += noise(i, 0);
  return race_on(
      a, 1, [=] { sum(a, {.into = total}); },
      [=](Index) { return *total != static_cast<T>(expected); });
}

Race heat_on(Device device, Index cells) {
  const Index side = std::max<Index>(std::llround(std::sqrt(static_cast<double>(cells))), 1) + 2;
  const Array<double> flat(side * side, device);
  const Array<double, 2> u = flat.reshaped<2>({side, side});
  const Array<double, 2> next(u.shape(), device);
  const auto step = [=](Index i, Index j) {
    return u(i, j) + 0.25 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) - 4 * u(i, j));
  };
  const auto call = [=] {
    for_each(u.box().shrunk(1), [=](Index i, Index j) { next(i, j) = step(i, j); });
  };
  return race_on(flat, 2, call, [=](Index at) {
    const Index i = at / side;
    const Index j = at % side;
    return i > 0 && j > 0 && i < side - 1 && j < side - 1 && next(i, j) != step(i, j);
  });
}

Race scan_on(Device device, Index n) {
  const Array<int> in(n, device);
  const Array<int> out(n, device);
  return race_on(
      in, 2, [=] { inclusive_scan(in, out); },
      [=](Index i) { return out[i] != (i > 0 ? out[i - 1] : 0) + noise(i, 0); });
}

Race sort_on(Device device, Index n) {
  const Array<std::uint32_t> keys(n, device);
  Race race = race_on(
      keys, 1, [=] { weft::sort(keys); }, [=](Index i) { return i > 0 && keys[i] < keys[i - 1]; });
  race.inputs = 1;
  race.reset = [=] {
    for_each(n, [=](Index i) { keys[i] = static_cast<std::uint32_t>(random_bits(i)); });
  };
  race.check = [=, in_order = race.check] {
    const auto change = [=](Index i) {
      return random_bits(keys[i]) - random_bits(static_cast<std::uint32_t>(random_bits(i)));
    };
    return transform_reduce(n, std::uint64_t{0}, std::plus<>{}, change).get() != 0
               ? "the keys have changed"
               : in_order();
  };
  return race;
}

std::optional<Device> native_twin(Device device) {
  for (const Device other : devices()) {
    if (other == device || device.info().pci_address.empty()) break;
    if (other.info().pci_address == device.info().pci_address) return other;
  }
  return std::nullopt;
}

} // namespace

void backend_cases(const Session& session) {
  const struct {
    const char* name;
    Race (*make)(Device, Index);
    double target;
  } kernels[] = {{"copy/float", copy_on<float>, 0.9},
                 {"copy/double", copy_on<double>, 0.9},
                 {"triad/float", triad_on<float>, 0.9},
                 {"triad/double", triad_on<double>, 0.9},
                 {"twice/float", twice_on<float>, 0.9},
                 {"sum/float", sum_on<float>, 0.9},
                 {"sum/double", sum_on<double>, 0.9},
                 {"heat", heat_on, 0.9},
                 {"scan", scan_on, 0.6},
                 {"sort", sort_on, 0.6}};
  if (session.on_cpu() || session.on_cuda()) return;
  const std::optional<Device> twin = native_twin(session.device);
  if (!twin) return;
  const Index n = session.settings.sizes.back().elements;
  for (const auto& kernel : kernels)
    session.run_case(std::string("backend/") + kernel.name, [&](const std::string& name) {
      Race race = kernel.make(session.device, n);
      race.name = name;
      run_race(session, race, {twin->id(), *twin, kernel.make(*twin, n), at_least(kernel.target)});
    });
}

} // namespace weft::detail::bench

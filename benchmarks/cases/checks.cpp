#include "benchmarks/harness/process_state.hpp"
#include "benchmarks/harness/race.hpp"
#include "cases.hpp"
#include "tools/weft/support/installation.hpp"
#include "tools/weft/support/process.hpp"

#include <weft/algorithm/reduce.hpp>
#include <weft/for_each.hpp>

#include <cmath>
#include <cstdio>
#include <sstream>

namespace weft::detail::bench {
namespace {

constexpr std::array kernel_names{"triad", "heat", "sum"};

struct Timing {
  double seconds = 0;
  double result = 0;
};

/// The first batch lets it be specialised and tuned.
double time_kernel(Device device, Index size, const std::function<void()>& launch) {
  const Index launches = std::clamp<Index>((Index{1} << 26) / size, 8, 100);
  Measurement batches;
  for (int batch = 0; batch < 7; ++batch)
    batches.samples.push_back(seconds_for([&] {
      for (Index done = 0; done < launches; ++done) launch();
      device.synchronize();
    }));
  return batches.median() / static_cast<double>(launches);
}

std::array<Timing, kernel_names.size()> ask(const Session& session, Index size,
                                            const char* checks) {
  wait_for_other_threads_to_sleep();
  const tool::Outcome outcome =
      tool::capture({{tool::this_program(), checked_work_option, std::to_string(size), "--device",
                      session.device.id()},
                     {{"WEFT_CHECK", checks}}});
  std::istringstream answer(outcome.out);
  std::array<Timing, kernel_names.size()> timings;
  for (Timing& timing : timings) answer >> timing.seconds >> timing.result;
  if (!outcome.succeeded() || !answer)
    throw std::runtime_error("the other process " + outcome.describe() + ": " + outcome.err);
  return timings;
}

void measure(const Session& session, const std::string& name, Index size) {
  std::vector<Figure> figures;
  figures.reserve(kernel_names.size());
  for (const char* kernel : kernel_names)
    figures.push_back({.name = name + "/" + kernel,
                       .elements = size,
                       .weft = Measurement{},
                       .peer_name = "unchecked",
                       .peer = Measurement{},
                       .target = at_most(3)});
  for (int sample = 0; sample < (session.settings.quick ? 1 : 3); ++sample) {
    const auto without = ask(session, size, "0");
    const auto with = ask(session, size, "bounds");
    for (std::size_t kernel = 0; kernel < figures.size(); ++kernel) {
      figures[kernel].weft->samples.push_back(with.at(kernel).seconds);
      figures[kernel].peer->samples.push_back(without.at(kernel).seconds);
      if (with.at(kernel).result != without.at(kernel).result)
        figures[kernel].failure = "the checks changed the result";
    }
  }
  for (const Figure& figure : figures) session.report->add(figure);
}

} // namespace

void checked_work(Device device, Index size) {
  const auto side = static_cast<Index>(std::sqrt(size));
  const Array<float> a(side * side, device);
  const Array<float> b(side * side, 1.0F, device);
  const Array<float> c(side * side, 2.0F, device);
  const Array<float, 2> next = a.reshaped<2>({side, side});
  const Array<float, 2> u = b.reshaped<2>({side, side});
  const auto report = [&](const std::function<void()>& launch) {
    const double seconds = time_kernel(device, size, launch);
    std::printf("%g %.9g\n", seconds, sum(a).get());
  };
  report([&] { for_each(a.size(), [=](Index i) { a[i] = b[i] + 0.5F * c[i]; }); });
  report([&] {
    for_each(u.box().shrunk(1), [=](Index j, Index i) {
      next(j, i) = u(j, i) + 0.1F * (u(j - 1, i) + u(j + 1, i) + u(j, i - 1) + u(j, i + 1));
    });
  });
  report([&] { sum(a); });
}

void check_cases(const Session& session) {
  for (const Size& size : session.settings.sizes)
    session.run_case("check/" + size.name,
                     [&](const std::string& name) { measure(session, name, size.elements); });
}

} // namespace weft::detail::bench

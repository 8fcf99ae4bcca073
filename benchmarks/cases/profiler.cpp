#include "benchmarks/harness/process_state.hpp"
#include "benchmarks/harness/race.hpp"
#include "cases.hpp"
#include "tools/weft/support/installation.hpp"
#include "tools/weft/support/process.hpp"

#include <weft/for_each.hpp>

#include <cstdio>
#include <sstream>

namespace weft::detail::bench {
namespace {

constexpr double kernel_seconds = 100e-6;

/// Arithmetic, whose time repeats better than that of memory.
void advance(const Array<float>& x, int steps) {
  for_each(x.size(), [=](Index i) {
    float value = x[i];
    for (int step = 0; step < steps; ++step) value = value * 0.5F + 1;
    x[i] = value;
  });
}

/// For each launch: the median of several batches.
double time_launches(const Array<float>& x, int steps, bool waited, int launches) {
  Measurement batches;
  for (int batch = 0; batch < 7; ++batch)
    batches.samples.push_back(seconds_for([&] {
      for (int launch = 0; launch < launches; ++launch) {
        advance(x, steps);
        if (waited) default_stream(x.device()).synchronize();
      }
      x.device().synchronize();
    }));
  return batches.median() / launches;
}

Array<float> array_for(Device device) {
  const DeviceInfo& info = device.info();
  return {Index{info.compute_units} * (info.kind == DeviceKind::gpu ? 4096 : 512), 1.0F, device};
}

/// Runs `profiled_work` in another process, and returns the two numbers that it prints.
std::array<double, 2> ask(const Session& session, const std::string& task, bool profiled) {
  tool::Command command{
      {tool::this_program(), profiled_work_option, task, "--device", session.device.id()},
      {{"WEFT_ADAPT", "0"}}};
  if (profiled)
    command.arguments.insert(command.arguments.begin(),
                             {tool::Installation::current().root / "bin/weft", "profile",
                              "--no-roofline", "--trace", "/dev/null", "--"});
  wait_for_other_threads_to_sleep();
  const tool::Outcome outcome = tool::capture(command);
  std::array<double, 2> answer{};
  if (!outcome.succeeded() || !(std::istringstream(outcome.out) >> answer[0] >> answer[1]) ||
      (outcome.err.find("advance (") != std::string::npos) != profiled)
    throw std::runtime_error("the other process " + outcome.describe() + ": " + outcome.err);
  return answer;
}

void measure_overhead(const Session& session, const std::string& name) {
  const bool quick = session.settings.quick;
  const auto steps = static_cast<int>(ask(session, "calibrate", false)[0]);
  const std::string task = "time " + std::to_string(steps) + (quick ? " 5" : " 200");
  std::array<Measurement, 2> with;
  std::array<Measurement, 2> without;
  for (int sample = 0; sample < (quick ? 1 : session.settings.repetitions); ++sample)
    for (const bool profiled : {false, true})
      for (std::size_t way = 0; const double seconds : ask(session, task, profiled))
        (profiled ? with : without)[way++].samples.push_back(seconds);
  for (const std::size_t way : {0, 1})
    session.report->add({.name = name + (way == 0 ? "/queued" : "/waited"),
                         .weft = with[way],
                         .peer_name = "unprofiled",
                         .peer = without[way],
                         .target = at_most(1.03),
                         .note = "Kernels of 100 µs under weft profile --trace."});
}

void measure_growth(const Session& session, const std::string& name) {
  const Index launches = session.settings.quick ? 1000 : session.on_cpu() ? 10'000'000 : 1'000'000;
  const auto [growth, result] = ask(session, "grow " + std::to_string(launches), true);
  session.report->add({.name = name,
                       .unit = Unit::bytes,
                       .weft = Measurement{{growth}},
                       .target = at_most(16 << 20),
                       .note = "Growth of resident memory over " + std::to_string(launches) +
                               " launches under weft profile --trace, with the timeline.",
                       .failure = result == 2 ? "" : "the result is " + std::to_string(result)});
}

} // namespace

void profiled_work(Device device, const std::string& task) {
  std::string what;
  int number = 0;
  int launches = 0;
  std::istringstream(task) >> what >> number >> launches;
  const Array<float> x = what == "grow" ? Array<float>(32, 1.0F, device) : array_for(device);
  advance(x, 1);
  device.synchronize();
  if (what == "calibrate") {
    double steps = 64;
    for (int round = 0; round < 4; ++round)
      steps = std::clamp(
          steps * kernel_seconds / time_launches(x, static_cast<int>(steps), false, 20), 1.0, 1e4);
    std::printf("%g 0\n", steps);
  } else if (what == "time") {
    const double queued = time_launches(x, number, false, launches);
    std::printf("%g %g\n", queued, time_launches(x, number, true, launches));
  } else {
    const std::size_t before = resident_bytes();
    for (int launch = 0; launch < number; ++launch) advance(x, 1);
    const std::size_t growth = std::max(resident_bytes(), before) - before;
    std::printf("%zu %g\n", growth, x.get(0));
  }
}

void profiler_cases(const Session& session) {
  session.run_case("profile/overhead",
                   [&](const std::string& name) { measure_overhead(session, name); });
  session.run_case("profile/memory",
                   [&](const std::string& name) { measure_growth(session, name); });
}

} // namespace weft::detail::bench

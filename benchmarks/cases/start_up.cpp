#include "benchmarks/harness/data.hpp"
#include "benchmarks/harness/process_state.hpp"
#include "benchmarks/harness/race.hpp"
#include "cases.hpp"
#include "tools/weft/support/installation.hpp"
#include "tools/weft/support/process.hpp"

#include <weft/weft.hpp>

#include <fmt/format.h>

#include <fstream>
#include <stdexcept>

namespace weft::detail::bench {
namespace {

constexpr const char* compiler_library = "libweft-compiler";
constexpr Index first_loop = Index{1} << 16;

/// Each sample takes a process, so there are few.
int samples_for(const Session& session) {
  return session.settings.quick ? 1 : std::min(3, session.settings.repetitions);
}

std::string output_of(const tool::Command& command) {
  const tool::Outcome outcome = tool::capture(command);
  if (!outcome.succeeded())
    throw std::runtime_error(command.arguments[0] + " " + outcome.describe() + ": " + outcome.err);
  return outcome.out;
}

/// The seconds for a kernel's first launch in a new process.
double sample_first_launch(const Session& session, const tool::TemporaryFolder& cache,
                           bool should_compile) {
  wait_for_other_threads_to_sleep();
  const std::string output =
      output_of({{tool::this_program(), first_launch_option, "--device", session.device.id()},
                 {{"WEFT_CACHE_DIR", cache.path()}, {"CUDA_CACHE_DISABLE", "1"}}});
  if ((output.find("compiled") != output.npos) != should_compile)
    throw std::runtime_error(should_compile ? "it found its kernel already compiled"
                                            : "it loaded the compiler again");
  return std::stod(output);
}

void measure_first_launch(const Session& session, const std::string& name, bool cached) {
  Measurement measured;
  for (int sample = 0; sample < samples_for(session); ++sample) {
    const tool::TemporaryFolder cache;
    const double seconds = sample_first_launch(session, cache, true);
    measured.samples.push_back(cached ? sample_first_launch(session, cache, false) : seconds);
  }
  session.report->add(
      {.name = name,
       .elements = first_loop,
       .weft = measured,
       .target = session.on_cpu() || session.on_cuda()
                     ? std::optional(at_most(!cached            ? 0.060
                                             : session.on_cpu() ? 0.001
                                                                : 0.005))
                     : std::nullopt,
       .note = cached ? "The same in a second process, which finds the kernel in the cache."
                      : "A new process with empty caches: loading the compiler library, "
                        "compiling, running and waiting. Starting the driver is left out."});
}

/// Distinct loops, as kernels or as serial C++.
std::string many_loops(int count, bool as_kernels) {
  std::string text = as_kernels ? "#include <weft/weft.hpp>\nusing Array = weft::Array<double>;\n"
                                : "#include <vector>\nusing Array = std::vector<double>;\n";
  text += "#include <cmath>\n";
  for (int number = 0; number < count; ++number) {
    const std::string body =
        fmt::format("{{ y[i] = {}.5 * x[i] + std::{}(z[i + {}]) * (x[i] > a ? y[i] : a); }}",
                    number, std::array{"sqrt", "abs", "exp"}[number % 3], number);
    text += fmt::format(
        "void loop{}(const Array& x, Array& y, const Array& z, double a, long n) {{\n", number);
    text += as_kernels ? "  weft::for_each(n, [=](weft::Index i) " + body + ");\n}\n"
                       : "  for (long i = 0; i < n; ++i) " + body + "\n}\n";
  }
  return text + "int main() {}\n";
}

void measure_large_build(const Session& session, const std::string& name) {
  const int count = session.settings.quick ? 3 : 200;
  Figure figure{.name = name,
                .elements = count,
                .peer_name = "serial",
                .target = at_most(1.5),
                .note = "weft c++ -O2, against clang++ -O2 on the same loops."};
  if (const auto clang = tool::find_clang()) {
    const tool::TemporaryFolder folder;
    std::ofstream(folder.path() / "kernels.cpp") << many_loops(count, true);
    std::ofstream(folder.path() / "serial.cpp") << many_loops(count, false);
    const auto time = [&](const std::filesystem::path& compiler, const char* file) {
      return seconds_for([&] {
        output_of({{compiler, "-O2", "-std=c++20", folder.path() / file, "-o",
                    folder.path() / "program"}});
      });
    };
    figure.weft = figure.peer = Measurement{};
    for (int sample = 0; sample < samples_for(session); ++sample) {
      figure.weft->samples.push_back(
          time(tool::Installation::current().root / "bin/weft-c++", "kernels.cpp"));
      figure.peer->samples.push_back(time(*clang, "serial.cpp"));
    }
  }
  session.report->add(figure);
}

/// External functions that a kernel could all call, so that all of them are embedded.
std::string many_functions(int count) {
  std::string text =
      "#include <algorithm>\n#include <array>\n#include <cmath>\n#include <vector>\n";
  for (int number = 0; number < count; ++number)
    text += fmt::format(R"(
      struct State{0} {{ double density, energy; std::array<double, {1}> speed; }};
      double flux{0}(const State{0}& state, const std::vector<double>& weights) {{
        double total = std::sqrt(state.energy / state.density);
        for (std::size_t k = 0; k < state.speed.size(); ++k)
          total += std::clamp(weights[k] * state.speed[k], -{0}.5, std::exp(total));
        return std::max(total, *std::min_element(state.speed.begin(), state.speed.end()));
      }})",
                        number, 2 + number % 7);
  return text;
}

void measure_embedding(const Session& session, const std::string& name, const std::string& level) {
  const int count = session.settings.quick ? 3 : 200;
  Figure figure{
      .name = name, .elements = count, .peer_name = "-fno-weft-embed", .target = at_most(1.15)};
  if (tool::find_clang()) {
    const tool::TemporaryFolder folder;
    const std::filesystem::path source = folder.path() / "functions.cpp";
    std::ofstream(source) << many_functions(count);
    const auto time = [&](const char* option, const char* object) {
      return seconds_for([&] {
        output_of({{tool::Installation::current().root / "bin/weft-c++", level, option, "-c",
                    source, "-o", folder.path() / object}});
      });
    };
    figure.weft = figure.peer = Measurement{};
    for (int sample = 0; sample < (session.settings.quick ? 1 : session.settings.repetitions);
         ++sample) {
      figure.weft->samples.push_back(time(level.c_str(), "with.o"));
      figure.peer->samples.push_back(time("-fno-weft-embed", "without.o"));
    }
    figure.note =
        fmt::format("The object has {} bytes, against {}.", file_size(folder.path() / "with.o"),
                    file_size(folder.path() / "without.o"));
  }
  session.report->add(figure);
}

void measure_build(const Session& session, const std::string& name) {
  Figure figure{.name = name, .target = at_most(3)};
  if (!tool::find_clang()) {
    figure.note = "There is no clang here.";
    session.report->add(figure);
    return;
  }

  const std::filesystem::path root = tool::Installation::current().root;
  const tool::TemporaryFolder folder;
  const std::string program = folder.path() / "twice";
  const tool::Command build{
      {root / "bin/weft", "c++", "-O2", root / "share/weft/twice.cpp", "-o", program}};
  figure.weft.emplace();
  for (int sample = 0; sample < samples_for(session); ++sample)
    figure.weft->samples.push_back(seconds_for([&] { output_of(build); }));

  const std::string output = output_of({{program}, {{"WEFT_DEVICE", session.device.id()}}});
  if (!output.starts_with(std::to_string(2 * 1024 * 1024) + " "))
    figure.failure = "the example printed " + output;
  figure.note = "weft c++ -O2 twice.cpp -o twice";
  session.report->add(figure);
}

} // namespace

void time_first_launch(Device device) {
  // These start the driver, and take no kernel.
  const Array<float> x = to_device(std::vector<float>(first_loop, 3), device);
  const Array<float> y = to_device(std::vector<float>(first_loop, 1), device);
  device.synchronize();
  if (is_library_loaded(compiler_library))
    throw std::runtime_error("the compiler was loaded before the first launch");

  const double seconds = seconds_for([&] {
    weft::for_each(first_loop, [=](Index i) { y[i] += 2 * x[i]; });
    device.synchronize();
  });

  if (const std::string problem = check_elements(y, [](Index) { return 7.0F; }); !problem.empty())
    throw std::runtime_error("after the first launch, " + problem);
  fmt::print("{:.9f} {}\n", seconds, is_library_loaded(compiler_library) ? "compiled" : "cached");
}

void start_up_cases(const Session& session) {
  session.run_case("start/first-launch",
                   [&](const std::string& name) { measure_first_launch(session, name, false); });
  session.run_case("start/cached-launch",
                   [&](const std::string& name) { measure_first_launch(session, name, true); });
  session.run_case("start/build", [&](const std::string& name) { measure_build(session, name); });
  for (const std::string level : {"-O0", "-O2"})
    session.run_case("start/build/embedding" + level,
                     [&](const std::string& name) { measure_embedding(session, name, level); });
  session.run_case("start/build/200-kernels",
                   [&](const std::string& name) { measure_large_build(session, name); });
}

} // namespace weft::detail::bench

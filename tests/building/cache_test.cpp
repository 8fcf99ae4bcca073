/// The disk cache, specialising and tuning, and precompiled folders, as whole programs meet them.
#include "project.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <future>

namespace weft::detail::building {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* source = R"(#include <weft/weft.hpp>
#include <bit>
#include <fstream>
#include <string>
#include <thread>
using weft::Index;

int helper(int x) { return x + ADDED; }

void filter(weft::Array<float> x, weft::Array<float> y, int taps, int step) {
  weft::for_each(y.size(), [=](Index i) {
    float total = step % 3;
    for (int k = 0; k < taps; ++k) total += std::sin(x[i + k]) * (k + 0.1f);
    y[i] += total;
  });
}

int main(int argc, char** argv) try {
  const std::string job = argc > 1 ? argv[1] : "";
  const weft::Array<int> numbers(960);
  weft::for_each(960, [=](Index i) { numbers[i] = helper(i); });
  if (job == "") std::printf("%d", numbers.get(959));
  if (job == "constant")
    for (int divisor : {3, 3, 7, 3})
      weft::for_each(960, [=, by = weft::constant(divisor)](Index i) { numbers[i] /= by; }, {.name = "divide"});
  if (job == "constant") std::printf("%d", numbers.get(959));
  if (job == "groups") {
    const int size = argc > 2 ? std::stoi(argv[2]) : 0;
    const auto flip = [=](weft::Item<1> item) { numbers[item.global_id()] = item.group_reduce(1, std::plus<>{}); };
    weft::launch(weft::Grid<1>{10, 96}, flip);
    if (size != 0) weft::launch(weft::Grid<1>{1, size}, flip);
    std::printf("%ld", weft::sum(numbers.slice(weft::Range{1, 960, 2})).get() + numbers.slice(weft::Range{1, 9, 2}).to_host()[0]);
  }
  if (job == "steady" || job == "phases") {
    const weft::Array<float> x(5000), y(4096);
    weft::for_each(x.size(), [=](Index i) { x[i] = i * 0.37f; });
    for (int step = 0; step < 200; ++step) {
      filter(x, y, job == "steady" ? 5 : 2 + step / 10, step);
      if (job == "steady") y.device().synchronize();
    }
    unsigned hash = 0;
    for (float value : y.to_host()) hash = hash * 31 + std::bit_cast<unsigned>(value);
    std::printf("%u", hash);
  }
  if (job == "brief") {
    const weft::Array<float> x(300'000), y(200'000);
    for (int step = 0; step < 10; ++step) filter(x, y, 200, step), y.device().synchronize();
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    std::printf("%g", y.get(0));
  }
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);)
    if (line.find("libweft-compiler") != line.npos) return std::fputs("loaded\n", stderr), 0;
} catch (const weft::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
})";

std::size_t count_of(const std::string& text, const std::string& words) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(words, at)) != text.npos; ++at) ++count;
  return count;
}

class Cache : public Project {
protected:
  /// All tests share one build.
  void SetUp() override {
    static const tool::TemporaryFolder shared;
    program = shared.path() / "program";
    if (!fs::exists(program))
      ASSERT_THAT(cxx({"-O2", "-DADDED=1", write("main.cpp", source), "-o", program}),
                  SucceedsQuietly());
  }

  Outcome start(Arguments arguments = {}) const {
    arguments.insert(arguments.begin(), program);
    return tool::capture({arguments, environment});
  }

  Outcome weft(Arguments arguments) const {
    arguments.insert(arguments.begin(), installation.root / "bin/weft");
    return tool::capture({arguments, environment});
  }

  void expect_compiled() const {
    const Outcome outcome = start();
    EXPECT_EQ(outcome.out, "960") << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("weft: compiled"));
  }

  std::vector<fs::path> entries(const std::string& folder = "cache") const {
    std::vector<fs::path> files;
    for (const auto& entry : fs::recursive_directory_iterator(path(folder)))
      if (!entry.is_directory()) files.push_back(entry);
    return files;
  }

  /// Has the program use a copy of libweft, beside which the caller may put a compiler.
  void use_own_runtime() {
    fs::create_directory(path("lib"));
    fs::copy_file(installation.libraries() / "libweft.so.0", path("lib/libweft.so.0"));
    environment["LD_LIBRARY_PATH"] = path("lib");
  }

  std::string program;
  std::map<std::string, std::string> environment{{"WEFT_CACHE_DIR", path("cache")},
                                                 {"WEFT_LOG", "jit"}};
};

TEST_F(Cache, ASecondRunCompilesNothingAndLoadsNoCompiler) {
  expect_compiled();
  EXPECT_THAT(start(), Prints("960"));
  for (const fs::path& entry : entries())
    EXPECT_EQ(fs::status(entry).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THAT(weft({"cache", "info"}).out,
              AllOf(HasSubstr(path("cache")), HasSubstr("Entries: 2\n")));
  EXPECT_THAT(weft({"cache", "clear"}), Prints(HasSubstr("Removed 2 ")));
  expect_compiled();
}

TEST_F(Cache, SixteenProcessesStartOnAnEmptyOne) {
  std::vector<std::future<Outcome>> runs;
  runs.reserve(16);
  for (int process = 0; process < 16; ++process)
    runs.push_back(std::async(std::launch::async, [this] { return start(); }));
  for (auto& run : runs) EXPECT_EQ(run.get().out, "960");
  EXPECT_EQ(entries().size(), 2U);
  EXPECT_THAT(start(), Prints("960"));
}

TEST_F(Cache, AnEntryThatIsCutAlteredMisplacedOrNotOnesOwnIsCompiledAgain) {
  const auto alter = [](std::streamoff at) {
    return [at](const fs::path& file) {
      std::fstream(file, std::ios::in | std::ios::out | std::ios::binary)
          .seekp(at)
          .write("\xAA\x55", 2);
    };
  };
  std::vector<std::function<void(const fs::path&)>> harms{
      [](const fs::path& file) { fs::resize_file(file, fs::file_size(file) / 2); },
      [](const fs::path& file) { fs::resize_file(file, 0); },
      alter(8),
      alter(20),
      alter(30),
      alter(300),
      [](const fs::path& file) {
        fs::permissions(file, fs::perms::others_write, fs::perm_options::add);
      },
      [](const fs::path& file) { fs::remove(file), mkfifo(file.c_str(), 0600); }};
  if (geteuid() == 0)
    harms.emplace_back(
        [](const fs::path& file) { EXPECT_EQ(chown(file.c_str(), 12345, 12345), 0); });
  expect_compiled();
  for (const auto& harm : harms) {
    std::ranges::for_each(entries(), harm);
    expect_compiled();
    EXPECT_THAT(start(), Prints("960"));
  }
}

TEST_F(Cache, WithNoUsableFolderEveryRunCompiles) {
  expect_compiled();
  const fs::path own = *fs::directory_iterator(path("cache"));
  fs::permissions(own, fs::perms::all);
  expect_compiled();
  EXPECT_THAT(weft({"cache", "info"}).out, HasSubstr("Nothing is kept"));
  for (const std::string& folder : {std::string("/proc/weft"), write("file", ""), std::string()}) {
    environment["WEFT_CACHE_DIR"] = folder;
    environment["HOME"] = environment["XDG_CACHE_HOME"] = "";
    expect_compiled();
    expect_compiled();
  }
}

TEST_F(Cache, FollowsTheXdgRules) {
  environment["WEFT_CACHE_DIR"] = "";
  environment["HOME"] = path("home");
  environment["XDG_CACHE_HOME"] = "relative";
  expect_compiled();
  EXPECT_EQ(entries("home/.cache/weft").size(), 2U);
  environment["XDG_CACHE_HOME"] = path("xdg");
  expect_compiled();
  EXPECT_EQ(entries("xdg/weft").size(), 2U);
}

TEST_F(Cache, ChangedCodeFlagsOrCompilerNeverGetTheOldCode) {
  expect_compiled();
  const std::string first = std::exchange(program, path("other"));
  ASSERT_THAT(cxx({"-O2", "-DADDED=2", write("main.cpp", source), "-o", program}),
              SucceedsQuietly());
  EXPECT_EQ(start().out, "961");

  program = first;
  environment["WEFT_CPU_SUBGROUP_SIZE"] = "4";
  environment["WEFT_DEVICE"] = "cpu";
  expect_compiled();
  use_own_runtime();
  const fs::path compiler = path("lib/libweft-compiler.so");
  fs::copy_file(installation.libraries() / compiler.filename(), compiler);
  EXPECT_THAT(start(), Prints("960"));
  std::fstream file(compiler, std::ios::in | std::ios::out | std::ios::binary);
  std::string front(4096, '\0');
  file.read(front.data(), 4096);
  const std::size_t note = front.find(std::string("\3\0\0\0GNU\0", 8));
  ASSERT_NE(note, front.npos);
  file.seekp(static_cast<std::streamoff>(note) + 8).write("new build", 9).flush();
  expect_compiled();
}

class Adapting : public Cache {
protected:
  Adapting() { environment["WEFT_ADAPT"] = "eager"; }
};

TEST_F(Adapting, AProgramTooShortToTuneInOneRunIsTunedAfterSeveral) {
  environment["WEFT_ADAPT"] = "1";
  const Outcome first = start({"brief"});
  EXPECT_EQ(count_of(first.err, "to tune it"), 0U) << first.err;
  std::string log;
  for (int run = 0; run < 300 && count_of(log, "to tune it") == 0; ++run) {
    const Outcome later = start({"brief"});
    ASSERT_EQ(later.out, first.out) << later.err;
    log += later.err;
  }
  EXPECT_GE(count_of(log, "for its captures' values"), 1U) << log;
  EXPECT_GE(count_of(log, "to tune it"), 1U) << log;
}

TEST_F(Adapting, ChangesNoBitsAndSettles) {
  const Outcome first = start({"steady"});
  EXPECT_EQ(count_of(first.err, "for its captures' values"), 1U) << first.err;
  EXPECT_GE(count_of(first.err, "to tune it"), 2U) << first.err;
  EXPECT_THAT(start({"steady"}), Prints(first.out));

  environment["WEFT_CACHE_DIR"] = path("other");
  environment["WEFT_ADAPT"] = "0";
  const Outcome plain = start({"steady"});
  EXPECT_EQ(plain.out, first.out);
  EXPECT_EQ(count_of(plain.err, "\"filter\""), 1U);
}

TEST_F(Adapting, EachCandidateCanBeForced) {
  const Outcome tuned = start({"steady"});
  environment["WEFT_CACHE_DIR"] = path("other");
  environment["WEFT_ADAPT"] = "each";
  const Outcome forced = start({"steady"});
  EXPECT_EQ(forced.out, tuned.out);
  EXPECT_GE(count_of(forced.err, "to tune it"), count_of(tuned.err, "to tune it")) << forced.err;
  EXPECT_GE(count_of(forced.err, "to tune it"), 2U);
}

TEST_F(Adapting, MakesAtMostEightVariantsOfAKernel) {
  const Outcome outcome = start({"phases"});
  EXPECT_LE(count_of(outcome.err, "\"filter\""), 1U + 8U) << outcome.err;
  EXPECT_GE(count_of(outcome.err, "for its captures' values"), 2U) << outcome.err;
  environment["WEFT_ADAPT"] = "0";
  EXPECT_EQ(start({"phases"}).out, outcome.out);
}

TEST_F(Adapting, AConstantIsCompiledInFromTheFirstLaunch) {
  const Outcome outcome = start({"constant"});
  EXPECT_EQ(outcome.out, std::to_string(960 / 3 / 3 / 7 / 3));
  EXPECT_EQ(count_of(outcome.err, "\"divide\""), 2U) << outcome.err;
  EXPECT_EQ(count_of(outcome.err, "for its captures' values"), 2U);
}

class Precompiling : public Cache {};

TEST_F(Precompiling, LetsAProgramRunOnEveryDeviceWithNoCompiler) {
  ASSERT_THAT(weft({"precompile", program, "--target", "cpu,sm_70", "--output", path("ahead")}),
              SucceedsQuietly());
  ASSERT_THAT(weft({"precompile", program, "--target", "opencl,vulkan", "--output", path("ahead")}),
              SucceedsQuietly());
  const std::string steady = start({"steady"}).out;
  const std::string devices = weft({"devices", "--json"}).out;
  use_own_runtime();
  environment["WEFT_PRECOMPILED"] = path("ahead");
  EXPECT_THAT(start({"steady"}), Prints(steady));
  for (const std::string device : {"cpu", "cuda:0", "opencl:0", "vulkan:0"}) {
    environment["WEFT_DEVICE"] = device;
    if (devices.find("\"id\": \"" + device) != devices.npos)
      EXPECT_THAT(start({"groups"}), Prints(std::to_string(481 * 96))) << device;
  }

  environment["WEFT_DEVICE"] = "cpu";
  EXPECT_THAT(start({"groups", "2"}).err, HasSubstr("WEFT_PRECOMPILED lacks"));
  ASSERT_THAT(weft({"precompile", program, "--target", lowest_cpu_level, "--group-size", "2",
                    "--output", path("ahead")}),
              SucceedsQuietly());
  EXPECT_THAT(start({"groups", "2"}), Prints(std::to_string(479 * 96 + 4)));
  environment["WEFT_PRECOMPILED"] = path("absent");
  EXPECT_THAT(start().err, HasSubstr("not a folder"));
}

TEST_F(Precompiling, LeavesAnIndirectCallToItsLaunch) {
  ASSERT_THAT(build({write("indirect.cpp", R"(#include <weft/weft.hpp>
    int seven() { return 7; }
    int (*chosen)() = seven;
    int main() {
      const weft::Array<int> x(1);
      weft::for_each(1, [=](weft::Index i) { x[i] = chosen(); });
      std::printf("%d", x.get(0));
    })")}),
              SucceedsQuietly());
  const Outcome outcome = weft(
      {"precompile", path("program"), "--target", lowest_cpu_level, "--output", path("ahead")});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("will be compiled at its launch"));
  EXPECT_THAT(tool::capture({{path("program")},
                             {{"WEFT_PRECOMPILED", path("ahead")}, {"WEFT_DEVICE", "cpu"}}}),
              Prints("7"));
}

TEST_F(Precompiling, AndInspectingNameWhatIsWrong) {
  std::ifstream file(program, std::ios::binary);
  std::string bytes(std::istreambuf_iterator<char>(file), {});
  const std::string cut = write("cut", bytes.substr(0, bytes.size() / 2));
  bytes[bytes.find("WEFTKRNL") + 100] ^= 1;
  const std::pair<std::string, std::string> files[] = {{"/bin/true", "holds no kernels"},
                                                       {write("text", source), "not a 64-bit ELF"},
                                                       {cut, "damaged"},
                                                       {write("altered", bytes), "damaged kernel"},
                                                       {path("absent"), "cannot be read"}};
  for (Arguments command : {Arguments{"inspect", "--target", "cpu"},
                            {"precompile", "--output", path("ahead"), "--target", "cpu"}}) {
    command.emplace_back();
    for (const auto& [name, words] : files) {
      command.back() = name;
      const Outcome outcome = weft(command);
      EXPECT_EQ(outcome.status, 1);
      EXPECT_THAT(outcome.err, AllOf(HasSubstr(name), HasSubstr(words)));
    }
    command.back() = program;
    command[command.size() - 2] = "sm_9";
    EXPECT_EQ(weft(command).status, 2);
    EXPECT_THAT(weft(command).err,
                AllOf(HasSubstr("sm_90"), HasSubstr("gfx90a"), HasSubstr("vulkan")));
  }
  EXPECT_FALSE(fs::exists(path("ahead")));
}

TEST_F(Cache, InspectShowsEachTargetsCode) {
  EXPECT_THAT(
      weft({"inspect", program}),
      Prints(AllOf(HasSubstr("filter (main.cpp:11): for_each, 1-D\n"), HasSubstr(": launch\n"))));
  const auto show = [&](const char* target, const char* what) {
    return weft({"inspect", program, "--kernel", "filter", "--target", target, "--emit", what});
  };
  EXPECT_THAT(show("cpu", "ir"), Prints(AllOf(HasSubstr("define void @filter_main_cpp_11"),
                                              Not(HasSubstr("== main")))));
#ifdef __aarch64__
  const char* const multiply = "fmul";
#else
  const char* const multiply = "mulss";
#endif
  for (const auto& [target, words] : {std::pair{"cpu", multiply},
                                      {"sm_90", ".entry filter_main_cpp_11"},
                                      {"gfx90a", "s_endpgm"},
                                      {"opencl", "OpEntryPoint Kernel"},
                                      {"vulkan", "OpEntryPoint GLCompute"}}) {
    EXPECT_THAT(show(target, "asm"), Prints(HasSubstr(words)));
    EXPECT_THAT(show(target, "resources"),
                Prints(AllOf(HasSubstr("registers:"), HasSubstr("occupancy:"),
                             Not(HasSubstr("registers:    0")))));
  }
}

} // namespace
} // namespace weft::detail::building

/// The profiler and the kernels' symbols, with other people's programs.
#include "profiling.hpp"

#include <algorithm>

namespace weft::detail::tool::test {
namespace {

bool works(const Arguments& command) try {
  return capture({command}).succeeded();
} catch (const std::system_error&) {
  return false;
}

/// The subject's line that holds `words`.
std::string line_with(const std::string& words) {
  const std::string source = contents_of(WEFT_SUBJECT_SOURCE);
  return std::to_string(1 + std::ranges::count(source.substr(0, source.find(words)), '\n'));
}

class Gdb : public OnCpu {
protected:
  void SetUp() override {
    if (!works({"gdb", "-nx", "-batch", "-ex", "run", "true"}))
      GTEST_SKIP() << "skipped: gdb does not run here";
    environment.insert({{"TMPDIR", path("")}, {"WEFT_NUM_THREADS", "1"}});
  }

  std::string debug(const Arguments& commands, const Arguments& arguments) const {
    Arguments words{"gdb",
                    "-nx",
                    "-batch",
                    "-iex",
                    "set debuginfod enabled off",
                    "-ex",
                    "set breakpoint pending on"};
    for (const std::string& command : commands) words = words + Arguments{"-ex", command};
    const Outcome outcome =
        capture({words + Arguments{"--args", subject} + arguments, environment});
    return outcome.out + outcome.err;
  }
};

TEST_F(Gdb, StopsInAKernelAndShowsItsVariablesAndCaptures) {
  const std::string shown =
      debug({"break subject.cpp:" + line_with("In a loop.") +
                 " -force-condition if j == 2 && i == 3 && turn == 1",
             "run", "info locals", "print scale", "print grid", "delete",
             "tbreak subject.cpp:" + line_with("In a function."), "continue", "print result",
             "backtrace", "break subject.cpp:" + line_with("At the end."), "continue", "print sum",
             "delete", "continue"},
            {"debugged"});
  for (const char* words :
       {"turn = 1\n", "is_odd = true\n", "sum = 138\n", "point = {x = 6, tag = 23}\n", "$1 = 4\n",
        "{3, 5}", "$3 = 7\n", "shifted (", "debugged::lambda (", "j=2, i=3)", "$4 = 483\n",
        "\n483\n"})
    EXPECT_THAT(shown, HasSubstr(words));
}

TEST_F(Gdb, StopsOnceForEachIndex) {
  EXPECT_THAT(debug({"break subject.cpp:" + line_with("At the end."), "ignore 1 1000", "run",
                     "info breakpoints"},
                    {"debugged"}),
              HasSubstr("already hit 15 times"));
}

TEST_F(Gdb, ShowsEachItemsOwnVariablesAfterABarrier) {
  EXPECT_THAT(debug({"break subject.cpp:" + line_with("After the barrier.") +
                         " -force-condition if mine == 5",
                     "run", "print doubled", "print tile[63]", "delete", "continue"},
                    {"kinds", "10", "1"}),
              AllOf(HasSubstr("$1 = 7\n"), HasSubstr("$2 = 65\n"), HasSubstr("\n3 67\n")));
}

TEST_F(OnCpu, PerfNamesAKernel) {
  const Arguments record{"perf",        "record", "--no-buildid-cache", "-e",
                         "cpu-clock:u", "-o",     path("samples")};
  if (!works(record + Arguments{"true"})) GTEST_SKIP() << "skipped: perf does not run here";
  environment["TMPDIR"] = path("");
  ASSERT_THAT(capture({record + Arguments{subject, "slow-fast"}, environment}), Succeeds());
  EXPECT_THAT(
      capture({{"perf", "report", "--stdio", "--sort", "symbol", "-i", path("samples")}}).out,
      HasSubstr("slow_subject_cpp_"));
}

TEST_F(OnCpu, DebugInformationChangesNoCodeUnlessItIsAskedFor) {
  for (const char* target : {"cpu", "sm_90", "gfx90a"})
    EXPECT_THAT(capture({{weft, "inspect", subject, "--kernel", "debugged", "--target", target,
                          "--emit", "ir"}})
                    .out,
                AllOf(HasSubstr("@debugged_subject_cpp_"), Not(HasSubstr("dbg")),
                      Not(HasSubstr("volatile"))));
  environment["WEFT_SYMBOLS"] = "all";
  EXPECT_THAT(capture({{"sh", "-c", "ulimit -c 0; \"$0\" debugged", subject}, environment}).err,
              HasSubstr("WEFT_SYMBOLS is \"all\""));
}

constexpr const char* expected_ranges = "[open [axpy ] [axpy ] 9\n] ";

TEST_F(OnCpu, RegionsAndNamedLaunchesGoOutAsRoctx) {
  environment.insert(
      {{"ROCP_TOOL_LIB", "any"},
       {"TMPDIR", path("")},
       {"LD_LIBRARY_PATH", std::filesystem::path(WEFT_MOCK_VENDOR_TOOL).parent_path()}});
  EXPECT_EQ(capture({{subject, "launches", "2"}, environment}).out, expected_ranges);
}

TEST_F(OnCpu, RegionsAndNamedLaunchesGoOutAsNvtx) {
#ifndef WEFT_HAS_NVTX
  GTEST_SKIP() << "skipped: the CUDA toolkit is not installed";
#endif
  environment.insert({{"NVTX_INJECTION64_PATH", WEFT_MOCK_VENDOR_TOOL}, {"TMPDIR", path("")}});
  EXPECT_EQ(capture({{subject, "launches", "2"}, environment}).out, expected_ranges);
}

class Mpirun : public OnCpu {
protected:
  void SetUp() override {
    if (!works({"mpirun", "--version"})) GTEST_SKIP() << "skipped: there is no mpirun";
    environment.insert({{"OMPI_ALLOW_RUN_AS_ROOT", "1"}, {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}});
  }

  const Arguments mpirun{"mpirun", "--oversubscribe", "-n", "3"};
};

TEST_F(Mpirun, RanksMergeIntoOneReportOutsideItAndInside) {
  for (const Arguments& start : {tool() + mpirun, mpirun + tool()}) {
    const Outcome outcome = capture({start + Arguments{subject, "launches", "4"}, environment});
    ASSERT_THAT(outcome, Succeeds());
    EXPECT_EQ(outcome.err.find("weft profile:"), outcome.err.rfind("weft profile:"));
    const Json summary = read("summary");
    EXPECT_EQ(entry(summary["kernels"], "axpy")["timed_calls"], 12);
    for (int rank = 0; rank < 3; ++rank) EXPECT_EQ(summary["processes"][rank]["rank"], rank);
    std::filesystem::remove(path("summary"));
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(path("")), {}), 2);
  }
}

TEST_F(Mpirun, ARankThatFailsReportsBeforeTheOthersAreKilled) {
  const char* script =
      R"(if [ "$OMPI_COMM_WORLD_RANK" = 1 ]; then exec "$0" dies -3; else exec sleep 100; fi)";
  EXPECT_EQ(capture({mpirun + tool() + Arguments{"sh", "-c", script, subject}, environment}).status,
            3);
  EXPECT_EQ(entry(read("summary")["kernels"], "axpy")["timed_calls"], 3);
  EXPECT_THAT(read("summary")["warnings"].dump(), HasSubstr("2 rank(s) had not finished"));
}

/// Uses the page as a reader would, and leaves what it saw in place of it.
constexpr const char* page_driver = R"js(<script>
  const canvas = document.querySelector("canvas"), box = canvas.getBoundingClientRect();
  const view = () => document.getElementById("range").value + canvas.toDataURL();
  const whole = view(), at = { clientX: box.left + box.width * 0.9, clientY: box.top + 30 };
  canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: -100, ...at }));
  const zooms = view() !== whole;
  document.getElementById("zoom-all").click();
  const hovered = new Set();
  for (let y = 30; y < box.height; y += 20)
    for (let x = 190; x < box.width; x += 3) {
      canvas.dispatchEvent(new PointerEvent("pointermove", { clientX: box.left + x, clientY: box.top + y }));
      hovered.add(document.getElementById("tip").textContent.replace(/\n.*$/, ""));
    }
  const seen = {
    zooms, returns: view() === whole, hovered: [...hovered], images: document.images.length,
    kernel: document.querySelector("#kernels td").textContent,
    dots: document.querySelectorAll("#rooflines circle").length,
  };
  document.body.textContent = `SEEN${JSON.stringify(seen).replace(/</g, "\\u003c").replace(/>/g, "\\u003e")}SEEN`;
</script>)js";

TEST_F(OnCpu, ThePageWorksInChromiumAndKeepsNamesAsText) {
  const Arguments names{"chromium-headless-shell", "chromium", "google-chrome"};
  const auto browser = std::ranges::find_if(
      names, [](const std::string& name) { return works({name, "--version"}); });
  if (browser == names.end()) GTEST_SKIP() << "skipped: there is no Chromium";
  ASSERT_THAT(profile({"names", hostile_name}, {}), Succeeds());
  std::ofstream(path("page.html"), std::ios::app) << page_driver;
  const Outcome outcome =
      capture({{*browser, "--headless", "--no-sandbox", "--disable-gpu", "--enable-logging=stderr",
                "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                "--user-data-dir=" + path("browser"), "--window-size=1200,900", "--dump-dom",
                "file://" + path("page.html")}});
  EXPECT_THAT(outcome.err, Not(HasSubstr(":CONSOLE")));
  const std::size_t start = outcome.out.find("SEEN{");
  ASSERT_NE(start, std::string::npos) << outcome.err;
  const Json seen =
      Json::parse(outcome.out.substr(start + 4, outcome.out.rfind("SEEN") - start - 4));
  EXPECT_EQ(seen["kernel"], hostile_name);
  EXPECT_EQ(seen["images"], 0);
  EXPECT_EQ(seen["dots"], 1);
  EXPECT_EQ(seen["zooms"], true);
  EXPECT_EQ(seen["returns"], true);
  EXPECT_THAT(seen["hovered"].get<Arguments>(), testing::Contains(hostile_name));
}

} // namespace
} // namespace weft::detail::tool::test

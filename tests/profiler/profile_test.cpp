#include "profiling.hpp"

#include "profiler/unnamed_peak.hpp"
#include "tools/weft/profile/report.hpp"

#include <csignal>
#include <random>
#include <set>

namespace weft::detail::tool::test {
namespace {

namespace fs = std::filesystem;
using OnDevice = Profiling;

TEST_F(OnDevice, AFusedKernelHasItsPartsNames) {
  environment["WEFT_ADAPT"] = "each";
  environment["WEFT_EXCLUSIVE"] = "1";
  ASSERT_THAT(profile({"chain"}), Succeeds());
  const Json summary = read("summary");
  const Json fused = entry(summary["kernels"], "first + second");
  EXPECT_EQ(fused["calls"], 5);
  EXPECT_GT(fused["min_seconds"], 0);
  EXPECT_EQ(fused["operations"]["float32"], 5 * 4 * 1000);
  EXPECT_EQ(entry(summary["kernels"], "third")["calls"], 5);
}

TEST_F(OnDevice, SaysWhatWasAppliedToALoopAndWhatHeldItBack) {
  const Outcome outcome = profile({"loops"});
  ASSERT_THAT(outcome, Succeeds());
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("Held back by"), HasSubstr("loop interchange")));
  const Json summary = read("summary");
  EXPECT_EQ(entry(summary["kernels"], "columns")["applied"], Json::array({"loop interchange"}));
  EXPECT_EQ(entry(summary["kernels"], "columns")["held_back_by"], Json::array());
  EXPECT_EQ(entry(summary["kernels"], "gather")["held_back_by"],
            Json::array({"uncoalesced writes", "indirect accesses"}));
}

TEST_F(OnDevice, SummarisesKernelsCopiesRegionsWaitsAndMemory) {
  environment["WEFT_CACHE_DIR"] = path("cache");
  const Outcome outcome = profile({"kinds", "1000", "100"});
  ASSERT_THAT(outcome, Succeeds());
  EXPECT_EQ(outcome.out, "3 67\n");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("axpy (subject.cpp:"), HasSubstr("Occupancy"),
                                 HasSubstr("wait to read x")));
  const Json summary = read("summary");
  EXPECT_EQ(summary["version"], 1);
  EXPECT_EQ(summary["warnings"], Json::array());

  const Json axpy = entry(summary["kernels"], "axpy");
  EXPECT_EQ(axpy["calls"], 3);
  EXPECT_EQ(axpy["timed_calls"], 3);
  EXPECT_GT(axpy["min_seconds"], 0);
  EXPECT_LE(axpy["min_seconds"], axpy["mean_seconds"]);
  EXPECT_LE(axpy["mean_seconds"], axpy["max_seconds"]);
  EXPECT_EQ(axpy["compilations"], 1);
  EXPECT_GT(axpy["compile_seconds"], 0.001);
  EXPECT_EQ(axpy["bytes"]["total"], 3 * 12 * 1000);
  EXPECT_EQ(axpy["operations"],
            (Json{{"float32", 3 * 2 * 1000}, {"float64", 0}, {"basis", "counted"}}));
  double shares = 0;
  for (const char* list : {"kernels", "copies"})
    for (const Json& each : summary[list]) shares += each["share"].get<double>();
  EXPECT_NEAR(shares, 1, 1e-9);

  const Json stencil = entry(summary["kernels"], "stencil");
  EXPECT_EQ(stencil["launch"]["items"], (Json{28, 48}));
  EXPECT_EQ(stencil["bytes"]["total"], 4 * (30 * 50 + 28 * 48));
  const Json triangle = entry(summary["kernels"], "triangle")["operations"];
  EXPECT_EQ(triangle["basis"], "estimated");
  EXPECT_NEAR(triangle["float32"].get<double>(), 1000 * 999, 50'000);
  EXPECT_EQ(entry(summary["kernels"], "until")["operations"]["basis"], "at_least");
  const Json grid = entry(summary["kernels"], "reverse")["launch"];
  EXPECT_EQ(grid["groups"], Json{4});
  EXPECT_EQ(grid["group_size"], Json{64});
  EXPECT_GE(grid["local_bytes"], 256);
  const bool tells_registers = axpy["device"].get<std::string>().starts_with("cuda");
  EXPECT_EQ(grid["registers"] > 0 && grid["occupancy"] > 0 && grid["occupancy"] <= 1,
            tells_registers);

  EXPECT_EQ(entry(summary["copies"], "device", "kind")["bytes"]["total"], 4000);
  EXPECT_EQ(entry(summary["copies"], "upload", "kind")["bytes"]["total"], 4000);
  const Json step = entry(summary["regions"], "step");
  EXPECT_EQ(step["regions"], Json{"solve"});
  EXPECT_EQ(step["calls"], 3);
  EXPECT_EQ(step["device_seconds"], axpy["total_seconds"]);
  EXPECT_GT(entry(summary["regions"], "solve")["device_seconds"], step["device_seconds"]);
  EXPECT_EQ(entry(summary["waits"], "x", "array")["regions"], Json{"solve"});
  EXPECT_EQ(entry(summary["arrays"], "scratch")["peak_bytes"], 8000);
  EXPECT_EQ(entry(summary["arrays"], "scratch")["count"], 3);
  EXPECT_EQ(entry(summary["arrays"], nullptr)["peak_bytes"], 4 * (2 * 30 * 50 + 256));
  EXPECT_EQ(summary["devices"][0]["peak_bytes"], 4 * (2 * 1000 + 2 * 30 * 50 + 256));
}

TEST_F(OnDevice, ASlowKernelAndAFastOneEachGetTheirOwnTimeWithNoWaitAdded) {
  const Outcome outcome = profile({"slow-fast"}, {});
  ASSERT_THAT(outcome, Succeeds());
  double between_events = 0;
  int got_ahead = 0;
  std::istringstream(outcome.out) >> between_events >> got_ahead;
  EXPECT_EQ(got_ahead, 1);
  const Json summary = read("summary");
  const Json slow = entry(summary["kernels"], "slow");
  EXPECT_GT(slow["min_seconds"],
            5 * entry(summary["kernels"], "fast")["min_seconds"].get<double>());
  EXPECT_LE(slow["total_seconds"], 1.001 * between_events);
  EXPECT_GT(summary["devices"][0]["roofline"]["bytes_per_second"], 0) << outcome.err;
  EXPECT_EQ(slow["roofline"]["bound"], "compute");
  EXPECT_DOUBLE_EQ(slow["roofline"]["fraction"].get<double>(),
                   slow["operations"]["float32"].get<double>() /
                       slow["total_seconds"].get<double>() /
                       summary["devices"][0]["roofline"]["float32_per_second"].get<double>());
}

TEST_F(OnDevice, TheTraceHasATrackForEachStreamAndThreadAndArrowsBetweenStreams) {
  ASSERT_THAT(profile({"streams"}), Succeeds());
  const Json summary = read("summary");
  EXPECT_EQ(entry(summary["kernels"], "in graph")["timed_calls"], 5);
  EXPECT_GE(entry(summary["functions"], "host", "kind")["total_seconds"], 0.1);
  EXPECT_EQ(entry(summary["waits"], Json{"behind a host function"}, "regions")["kind"], "stream");
  EXPECT_EQ(entry(summary["functions"], "native", "kind")["timed_calls"], 1);

  const Json events = read("trace")["traceEvents"];
  const auto slice_at = [&](const Json& end) {
    for (const Json& slice : events)
      if (slice["ph"] == "X" && slice["tid"] == end["tid"] && slice["ts"] <= end["ts"] &&
          end["ts"] < slice["ts"].get<double>() + slice["dur"].get<double>())
        return slice["name"].get<std::string>();
    return std::string("nothing");
  };
  std::map<int, std::string> arrows;
  std::set<int> tracks;
  for (const Json& event : events) {
    if (event["ph"] == "s" || event["ph"] == "f") arrows[event["id"]] += "/" + slice_at(event);
    if (event["name"] == "thread_name") tracks.insert(event["tid"].get<int>());
  }
  EXPECT_THAT(arrows, testing::Contains(testing::Pair(testing::_, "/slow/consume")));
  std::set<int> used;
  for (const char* name : {"slow", "consume", "compile slow", "on a thread"})
    used.insert(entry(events, name)["tid"].get<int>());
  EXPECT_EQ(used.size(), 4U);
  EXPECT_THAT(used, testing::IsSubsetOf(tracks));
}

TEST_F(OnDevice, ACrashOrAnInterruptionLeavesTheProfileSoFar) {
  for (const int signal : {SIGABRT, SIGKILL, SIGTERM}) {
    const Outcome outcome = capture({Arguments{"sh", "-c", "ulimit -c 0; exec \"$@\"", "sh"} +
                                     tool() + Arguments{subject, "dies", std::to_string(signal)}});
    EXPECT_EQ(outcome.signal, signal) << outcome.err;
    const Json summary = read("summary");
    EXPECT_EQ(summary["signal"], signal);
    EXPECT_EQ(entry(summary["kernels"], "axpy")["timed_calls"], 3);
    EXPECT_GT(entry(read("trace")["traceEvents"], "open")["dur"], 0);
  }
}

TEST_F(OnCpu, CountsTheTurnsOfLoopsFromEachLaunchsArguments) {
  std::mt19937 random(8);
  for (int round = 0; round < 5; ++round) {
    const int n = 1 + static_cast<int>(random() % 3000);
    const int steps = round == 0 ? 0 : static_cast<int>(random() % 500);
    ASSERT_THAT(profile({"kinds", std::to_string(n), std::to_string(steps)}), Succeeds());
    EXPECT_EQ(entry(read("summary")["kernels"], "slow")["operations"],
              (Json{{"float32", 2 * n * steps}, {"float64", 0}, {"basis", "counted"}}));
  }
}

TEST_F(OnCpu, AForkedChildIsAProcessOfItsOwn) {
  ASSERT_THAT(profile({"forks"}), Succeeds());
  const Json summary = read("summary");
  EXPECT_EQ(summary["processes"].size(), 2U);
  EXPECT_EQ(entry(summary["kernels"], "axpy")["calls"], 3);
  EXPECT_EQ(entry(summary["kernels"], "in child")["timed_calls"], 1);
  EXPECT_EQ(entry(summary["regions"], "open")["timed_calls"], 1);
}

TEST_F(OnCpu, TheCommandsStatusAndOutputPassThrough) {
  EXPECT_EQ(profile({"dies", "-7"}).status, 7);
  const Outcome outcome =
      capture({tool() + Arguments{"sh", "-c", "echo \"$0\"; echo err >&2; exit 2", "--json $x"}});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.out, "--json $x\n");
  EXPECT_THAT(outcome.err, AllOf(testing::StartsWith("err\n"),
                                 HasSubstr("No process of the command used Weft")));
  EXPECT_EQ(std::distance(fs::directory_iterator(path("")), {}), 3) << "something was left behind";
}

TEST_F(OnCpu, BadUsageIsReportedBeforeTheRun) {
  std::ofstream(path("old")) << "kept";
  const auto expect = [&](const Arguments& options, int status, const std::string& words) {
    const Outcome outcome = capture({Arguments{weft, "profile", "--json", path("old")} + options});
    EXPECT_EQ(outcome.status, status) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr(words));
    EXPECT_EQ(outcome.out + contents_of(path("old")), "kept");
  };
  for (const std::string& bad : {path("absent/page"), path(""), path("old/page"),
                                 path(std::string(300, 'x')), std::string()})
    expect({"--html", bad, "--", "echo", "ran"}, 1, "cannot write \"" + bad + "\"");
  expect({"--trace", path("./old"), "--", "echo", "ran"}, 2, "two outputs");
  expect({"--scratch", path("absent"), "--", "echo", "ran"}, 1, "--scratch");
  expect({"--events", "-1", "--", "echo", "ran"}, 2, "--events");
  expect({"--"}, 2, "no command");
  expect({"--", path("absent")}, 1, "cannot run");
}

TEST_F(OnCpu, AFullDiskCostsOnlyWhatDoesNotFit) {
  Outcome outcome = capture(
      {{weft, "profile", "--no-roofline", "--json", "/dev/full", "--", subject, "names", "k"},
       environment});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("k (subject.cpp:"), HasSubstr("No space left")));
  outcome = capture(
      {tool() + Arguments{"prlimit", "--fsize=300000", subject, "launches", "20000"}, environment});
  EXPECT_THAT(outcome, Succeeds());
  EXPECT_THAT(outcome.err, HasSubstr("no more room"));
  EXPECT_EQ(entry(read("summary")["kernels"], "axpy")["timed_calls"], 20000);
}

TEST_F(OnCpu, NamesStayText) {
  const Outcome outcome = profile({"names", hostile_name + "\xff"});
  ASSERT_THAT(outcome, Succeeds());
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("\\x1b[2J\\x0a"), Not(HasSubstr("\x1b"))));
  for (const char* list : {"kernels", "regions", "arrays"})
    EXPECT_EQ(read("summary")[list][0]["name"], hostile_name + "\ufffd");
  EXPECT_EQ(entry(read("trace")["traceEvents"], "kernel", "cat")["name"], hostile_name + "\ufffd");
}

TEST_F(OnCpu, TheTimelineAndTheRowsAreBoundedAndTheTotalsWhole) {
  const Outcome outcome = profile({"launches", "4200", "1"}, {"--no-roofline", "--events", "0"});
  EXPECT_THAT(outcome.err, HasSubstr("--events raises the limit"));
  EXPECT_EQ(read("trace")["traceEvents"].size(), 2U)
      << "only the names of a process and its stream";
  const Json kernels = read("summary")["kernels"];
  EXPECT_LE(kernels.size(), profiler::most_rows);
  EXPECT_EQ(entry(kernels, "(others)")["calls"].get<std::size_t>() + kernels.size() - 1, 4200U);
}

TEST_F(OnCpu, ADamagedRawProfileGivesAWarningAndNoCrash) {
  environment[profiler::request_variables[0]] = "100:" + path("");
  ASSERT_THAT(capture({{subject, "kinds", "10", "1"}, environment}), Succeeds());
  const std::string file = fs::directory_iterator(path(""))->path();
  const std::string padded = contents_of(file);
  const std::string whole = padded.substr(0, padded.find_last_not_of('\0') + 64);
  const auto report_of = [&](const std::string& bytes) {
    std::ofstream(file, std::ios::binary) << bytes;
    profile::Report report = profile::read_report(path(""));
    report.command = {"subject"};
    return report;
  };
  EXPECT_THAT(report_of(whole).warnings, testing::IsEmpty());
  EXPECT_THAT(as_text(report_of(whole.substr(0, whole.size() / 2))),
              AllOf(HasSubstr("ends too early"), HasSubstr("axpy")));
  EXPECT_THAT(as_text(report_of(std::string(whole).replace(8, 1, "\3"))), HasSubstr("version 3"));
  std::mt19937 random(8);
  for (int round = 0; round < 60; ++round) {
    std::string bytes = whole;
    for (int change = 0; change < 4; ++change)
      bytes[random() % bytes.size()] = static_cast<char>(random());
    const profile::Report report = report_of(bytes);
    EXPECT_TRUE(Json::accept(as_json(report)) && Json::accept(as_trace(report))) << as_text(report);
  }
}

TEST(UnnamedPeak, IsThatOfTheArraysWhichHaveNoNameYet) {
  struct Array {
    std::uint64_t bytes;
    int made;
    int freed = 1000;
    bool is_named = false;
  };
  std::mt19937 random(8);
  for (int round = 0; round < 50; ++round) {
    profiler::UnnamedPeak peak;
    std::vector<Array> arrays;
    for (int now = 0; now < 60; ++now) {
      const std::size_t chosen = random() % (arrays.size() + 1);
      if (chosen == arrays.size() || arrays[chosen].is_named || arrays[chosen].freed < now) {
        arrays.push_back({random() % 100, now});
        peak.add(arrays.size(), arrays.back().bytes);
      } else if (random() % 2 == 0) {
        arrays[chosen].is_named = true;
        peak.name(chosen + 1, arrays[chosen].bytes);
      } else {
        arrays[chosen].freed = now;
        peak.free(chosen + 1, arrays[chosen].bytes);
      }
      std::uint64_t expected = 0;
      for (int then = 0; then <= now; ++then) {
        std::uint64_t live = 0;
        for (const Array& array : arrays)
          live += !array.is_named && array.made <= then && then < array.freed ? array.bytes : 0;
        expected = std::max(expected, live);
      }
      ASSERT_EQ(peak.peak(), expected);
    }
  }
}

} // namespace
} // namespace weft::detail::tool::test

// That the benchmark covers its cases and checks their results. No test looks at a time.
#include "benchmarks/harness/figure.hpp"
#include "tools/weft/support/installation.hpp"
#include "tools/weft/support/process.hpp"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <cstdio>
#include <set>

namespace weft::detail::bench {
namespace {

using testing::HasSubstr;
using tool::Outcome;

Outcome run_benchmark(const tool::Arguments& more) {
  // The sizes are odd, so that every loop has a remainder.
  tool::Command command{{tool::this_program().parent_path() / "weft-bench", "--quick",
                         "--repetitions=2", "--elements=100003", "--cached-elements=1001"}};
  command.arguments.insert(command.arguments.end(), more.begin(), more.end());
  return tool::capture(command);
}

TEST(Figure, TakesMedians) {
  EXPECT_EQ((Measurement{{9, 1, 2}}.median()), 2);
  EXPECT_EQ((Measurement{{9, 1, 2, 4}}.median()), 3);
  EXPECT_EQ((Measurement{{5}}.median()), 5);
}

TEST(Figure, ComparesBandwidthsWhereBytesMoveAndCostsElsewhere) {
  Figure figure{.weft = Measurement{{4}, 300},
                .peer_name = "copy",
                .peer = Measurement{{2}, 200},
                .target = at_least(0.97)};
  EXPECT_EQ(figure.ratio(), 0.75);
  EXPECT_EQ(figure.verdict(), Verdict::missed);

  figure.weft->bytes_moved = 0;
  figure.target = at_most(2);
  EXPECT_EQ(figure.ratio(), 2);
  EXPECT_EQ(figure.verdict(), Verdict::met);
}

TEST(Figure, MeetsNoTargetWithoutItsPeerOrWithAWrongResult) {
  Figure figure{.weft = Measurement{{1}}, .target = at_most(2)};
  EXPECT_EQ(figure.verdict(), Verdict::met);
  figure.peer_name = "CUDA";
  EXPECT_EQ(figure.verdict(), Verdict::skipped);
  figure.failure = "wrong";
  EXPECT_EQ(figure.verdict(), Verdict::failed);
}

TEST(Figure, IsAgainstTheStrongestPeer) {
  Figure figure{.weft = Measurement{{2}}, .target = at_most(1)};
  figure.set_contenders({{"CUDA", "", {{6}}}, {"CUDA graph", "", {{1}}}, {"CUDA", "other", {{3}}}});
  EXPECT_EQ(figure.peer_name, "CUDA graph");
  EXPECT_EQ(figure.ratio(), 2);
  EXPECT_EQ(figure.verdict(), Verdict::missed);
}

TEST(Benchmark, RacesBothCompilersAndLetsNoIdleThreadsSpin) {
  const Outcome outcome = run_benchmark(
      {"--json", "--device=cpu", "--filter=triad/float/large,black-scholes,melt,2d-small"});
  ASSERT_TRUE(outcome.succeeded()) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.err, testing::Not(HasSubstr("keep spinning")));
  const auto figures = nlohmann::json::parse(outcome.out).at("figures");
  EXPECT_EQ(figures.size(), 5U);
  for (const auto& figure : figures) {
    std::set<std::string> names;
    for (const auto& peer : figure.at("peers")) names.insert(peer.at("name"));
    EXPECT_THAT(names, testing::IsSupersetOf({"OpenMP by gcc", "OpenMP by clang"})) << figure;
  }
}

TEST(Benchmark, GetsEveryCaseRight) {
  const Outcome outcome = run_benchmark({"--json"});
  ASSERT_TRUE(outcome.succeeded()) << outcome.out << outcome.err;
  const auto report = nlohmann::json::parse(outcome.out);
  std::set<std::string> names;
  for (const auto& figure : report.at("figures")) {
    names.insert(figure.at("name"));
    if (report.at("device").at("id") != "cpu" || figure.at("verdict") != "skipped") continue;
    // The CPU's other peers are always built.
    const std::string peer = figure.value("against", "");
    if (peer == "PoCL" || peer == "PETSc")
      std::printf("skipped: there is no %s to race\n", peer.c_str());
    else
      EXPECT_TRUE(!WEFT_HAS_PYTHON && figure.value("name", "").starts_with("python/")) << figure;
  }

  std::set<std::string> expected{
      "heat/double/cached", "heat/double/large",    "launch/queued",
      "launch/waited",      "launch/memory",        "start/first-launch",
      "start/build",        "compile/ten-launches", "compile/first-sort"};
  for (const std::string kernel : {"copy", "mul", "add", "triad", "dot", "twice", "sum"})
    for (const char* variant : {"/float/cached", "/float/large", "/double/cached", "/double/large"})
      expected.insert(kernel + variant);
  expected.insert({"groups/transpose", "groups/n-body", "algo/argmin/2^16", "algo/scan/int/2^16",
                   "algo/matmul", "suite/fir", "suite/lattice", "suite/mean", "suite/median",
                   "start/cached-launch", "sort/uint64/2^16", "sort/compared/2^16",
                   "sparse/schwarz"});
  EXPECT_THAT(names, testing::IsSupersetOf(expected));
}

TEST(Benchmark, FailsEveryCaseWhoseKernelDoesNothing) {
  const Outcome outcome = run_benchmark(
      {"--json", "--device=cpu", "--peer", WEFT_IDLE_PEER, "--filter=double/cached,launch/waited"});
  EXPECT_EQ(outcome.status, 1);
  const auto figures = nlohmann::json::parse(outcome.out).at("figures");
  EXPECT_EQ(figures.size(), 9U);
  for (const auto& figure : figures)
    EXPECT_THAT(figure.value("failure", ""), HasSubstr("OpenMP is wrong")) << figure;
}

TEST(Benchmark, PrintsATableOfTheChosenCases) {
  const Outcome outcome = run_benchmark({"--filter", "triad/float"});
  EXPECT_TRUE(outcome.succeeded()) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("triad/float/large"));
  EXPECT_THAT(outcome.out, testing::Not(HasSubstr("triad/double")));
  EXPECT_THAT(outcome.out, HasSubstr(" 0 failed\n"));
}

TEST(Benchmark, RefusesWhatItCannotRun) {
  EXPECT_EQ(run_benchmark({"--filter=nothing"}).status, 2);
  EXPECT_EQ(run_benchmark({"--peer=absent.so"}).status, 2);

  const Outcome no_device = run_benchmark({"--device=cuda:99"});
  EXPECT_EQ(no_device.status, 1);
  EXPECT_THAT(no_device.err, HasSubstr("cuda:99"));

  const Outcome no_module =
      run_benchmark({"--peer", tool::Installation::current().libraries() / "libweft.so"});
  EXPECT_EQ(no_module.status, 1);
  EXPECT_THAT(no_module.err, HasSubstr("not a peer module"));
}

} // namespace
} // namespace weft::detail::bench

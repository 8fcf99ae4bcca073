#include "tools/weft/support/installation.hpp"
#include "tools/weft/support/process.hpp"

#include <gmock/gmock.h>

#include <random>

namespace weft::detail::tool {
namespace {

using testing::HasSubstr;

std::string beside_this(const char* program) { return this_program().parent_path() / program; }

Outcome check(const std::string& program, int number = 0, const char* device = nullptr) {
  Command command{{beside_this("weft"), "check", "--", beside_this("weft-faulty"), program,
                   std::to_string(number)}};
  if (device != nullptr) command.environment["WEFT_DEVICE"] = device;
  return capture(command);
}

Outcome on_cpu(const std::string& program, int number = 0) { return check(program, number, "cpu"); }

testing::AssertionResult finds(const Outcome& outcome, const Arguments& words) {
  if (outcome.status != 1 || outcome.err.find("check: 1 fault found") == std::string::npos)
    return testing::AssertionFailure() << "it " << outcome.describe() << ":\n" << outcome.err;
  for (const std::string& word : words)
    if (outcome.err.find(word) == std::string::npos)
      return testing::AssertionFailure() << word << " is missing from:\n" << outcome.err;
  return testing::AssertionSuccess();
}

testing::AssertionResult is_clean(const Outcome& outcome) {
  if (outcome.succeeded() && outcome.err.starts_with("weft check: no faults found."))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it " << outcome.describe() << ":\n" << outcome.err;
}

TEST(Indices, EachIsCheckedAgainstItsOwnDimension) {
  EXPECT_TRUE(
      finds(check("dimension"),
            {"index {1, 8} is out of bounds in dimension 1 of `u` (the array \"pressure\"), "
             "whose shape is {4, 8}",
             "in the kernel at faulty.cpp:"}));
}

TEST(Indices, OnlyThoseOutsideASliceAreFoundEvenIfTheProgramCatchesTheError) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): the same cases every run.
  for (const int index : {-1, 0, 9, 10, int(random() >> 1U), -int(random() >> 1U)}) {
    const Outcome outcome = check("index", index);
    if (0 <= index && index < 10)
      EXPECT_TRUE(is_clean(outcome));
    else
      EXPECT_TRUE(finds(outcome, {"index " + std::to_string(index) + " is", "`part`", "{10}"}));
    EXPECT_EQ(outcome.out, outcome.succeeded() ? "" : "caught\n");
  }
}

TEST(Indices, OneAtEitherEndOfARowIsFoundWhenOnlyBoundsAreChecked) {
  for (const int shift : {-3, -2, 2, 3}) {
    const Outcome outcome = capture({{beside_this("weft"), "check", "--bounds", "--",
                                      beside_this("weft-faulty"), "rows", std::to_string(shift)}});
    if (std::abs(shift) == 2)
      EXPECT_EQ(outcome.out, "71712\n") << outcome.err;
    else
      EXPECT_TRUE(finds(outcome, {shift < 0 ? ", -1} is out" : ", 1000} is out"}));
  }
}

TEST(Indices, GuardedOnesAndEndPointersPass) {
  const Outcome outcome = check("guarded");
  EXPECT_TRUE(is_clean(outcome));
  EXPECT_EQ(outcome.out, "101\n");
  EXPECT_TRUE(is_clean(check("element", 12)));
  EXPECT_TRUE(finds(check("element", 13), {"index 12 is", "`cells`"}));
}

TEST(Races, BetweenIterationsAreFoundToTheByte) {
  EXPECT_TRUE(finds(on_cpu("neighbours", 1),
                    {"has a race", "iteration ", "reads `x` (the array \"cells\")", "writes `x`"}));
  EXPECT_TRUE(is_clean(on_cpu("neighbours", 2)));
}

TEST(Races, AtomicsAndLocksAreNone) {
  EXPECT_TRUE(finds(on_cpu("counter", 0), {"has a race", "iteration {", "`total`"}));
  EXPECT_TRUE(is_clean(on_cpu("counter", 1)));
  EXPECT_TRUE(is_clean(on_cpu("lock")));
}

TEST(Races, BetweenItemsNeedABarrierThatBothPass) {
  for (const int waits : {0, 1})
    EXPECT_TRUE(finds(on_cpu("tile", waits), {"has a race", "item ", "local memory", "barrier"}));
  EXPECT_TRUE(is_clean(on_cpu("tile", 2)));
}

TEST(Barriers, OneThatSomeItemsMissIsFoundWithItsLine) {
  EXPECT_TRUE(finds(on_cpu("return"),
                    {"not all items reach",
                     "waits at a barrier\n    in the kernel at faulty.cpp:", "item 0 of group 1"}));
}

TEST(Uninitialized, OneElementIsFound) {
  EXPECT_TRUE(
      finds(on_cpu("partly", 99), {"uninitialized", "iteration 99 reads `x`", "\"field\""}));
  EXPECT_TRUE(is_clean(on_cpu("partly", 100)));
}

TEST(Uninitialized, PaddingAndWhatTheHostWroteAreNot) { EXPECT_TRUE(is_clean(on_cpu("unseen"))); }

TEST(Waits, OneThatIsMissingBetweenManualStreamsIsFound) {
  EXPECT_TRUE(
      finds(on_cpu("streams", 0), {"lack a wait", "\"producer\"", "\"consumer\"", "\"shared\""}));
  for (const int how : {1, 2, 3, 4}) EXPECT_TRUE(is_clean(on_cpu("streams", how))) << how;
  EXPECT_TRUE(finds(on_cpu("fill"), {"lack a wait", "a fill writes"}));
}

TEST(Manual, ItsWrongKernelIsFoundAndItsMendedOnePasses) {
  const Outcome wrong = on_cpu("manual", 0);
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.err, testing::AllOf(HasSubstr("has a race"), HasSubstr("index 1000 is out"),
                                        HasSubstr("2 faults found")));
  EXPECT_TRUE(is_clean(on_cpu("manual", 1)));
}

TEST(Command, ItsStatusAndOutputPassThrough) {
  const std::string weft = beside_this("weft");
  const Outcome outcome = capture({{weft, "check", "--", "sh", "-c", "echo out; exit 7"}});
  EXPECT_EQ(outcome.status, 7);
  EXPECT_EQ(outcome.out, "out\n");
  EXPECT_THAT(outcome.err, HasSubstr("nothing was checked"));
  EXPECT_EQ(capture({{weft, "check"}}).status, 2);
  EXPECT_THAT(capture({{weft, "check", "--", "/no/such/program"}}).err,
              HasSubstr("/no/such/program"));
}

TEST(Command, TheVariableAloneTurnsChecksOn) {
  const auto with = [](const char* checks, const char* program) {
    return capture({{beside_this("weft-faulty"), program, "1"},
                    {{"WEFT_CHECK", checks}, {"WEFT_DEVICE", "cpu"}}});
  };
  EXPECT_THAT(with("1", "neighbours").err, HasSubstr("has a race"));
  EXPECT_EQ(with("bounds", "neighbours").err, "");
  EXPECT_THAT(with("bounds", "dimension").err, HasSubstr("out of bounds"));
  EXPECT_TRUE(with("0", "dimension").succeeded());
  EXPECT_THAT(with("yes", "lock").err, HasSubstr("WEFT_CHECK is \"yes\""));
}

} // namespace
} // namespace weft::detail::tool

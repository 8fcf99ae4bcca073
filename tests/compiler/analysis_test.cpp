// What analysis makes of a few lines of IR.
#include "compiler/pipeline.hpp"
#include "compiler/refusal.hpp"

#include <llvm/AsmParser/Parser.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

#include <gmock/gmock.h>

namespace weft::detail::compiler {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// A loop's body, whose closure is 256 bytes with the raw pointers %a and %b at 0 and 8.
contract::Plan plan_of(const std::string& statements, const std::string& declarations = "") {
  const std::string text = R"(target triple = "x86_64-unknown-linux-gnu")"
                           "\n" +
                           declarations + R"(
    define void @weft.body(ptr %closure, i64 %i) {
    start:
      %a = load ptr, ptr %closure
      %at_b = getelementptr i8, ptr %closure, i64 8
      %b = load ptr, ptr %at_b
    )" + statements + "\nret void }";
  llvm::LLVMContext context;
  llvm::SMDiagnostic error;
  const std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(text, error, context);
  if (!module) throw std::logic_error(error.getMessage().str());

  contract::Record record{
      .description = {.closure_size = 256,
                      .closure_alignment = 8,
                      .pointers = {{.offset = 0, .element_size = 16, .name = "a"},
                                   {.offset = 8, .name = "b"}}}};
  llvm::raw_string_ostream stream(record.code.bitcode);
  llvm::WriteBitcodeToFile(*module, stream);
  return analyse({.record = record}).plan;
}

/// Such as "a:r b:w".
std::string uses_of(const contract::Plan& plan) {
  std::string text = plan.untraced ? "untraced" : "";
  for (const contract::PointerUse& use : plan.uses)
    text += std::string(text.empty() ? "" : " ") + "ab"[use.pointer] + ":" + (use.read ? "r" : "") +
            (use.written ? "w" : "");
  return text;
}

std::string refusal_of(const std::string& statements, const std::string& declarations = "") {
  try {
    plan_of(statements, declarations);
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
  return "";
}

TEST(Plan, TellsReadsFromWrites) {
  EXPECT_EQ(uses_of(plan_of("%x = load i32, ptr %a\n store i32 %x, ptr %b")), "a:r b:w");
  EXPECT_EQ(uses_of(plan_of("%x = atomicrmw add ptr %b, i32 1 monotonic")), "b:rw");
  EXPECT_EQ(uses_of(plan_of("call void @llvm.memmove(ptr %a, ptr %b, i64 %i, i1 false)")),
            "a:w b:r");
}

/// The first use's, such as "4i+c16*8 [0,4) overwritten", where c16 is the capture at offset 16.
std::string footprint_of(const std::string& statements) {
  const contract::Footprint footprint = plan_of(R"(
      %at_n = getelementptr i8, ptr %closure, i64 16
      %n = load i32, ptr %at_n
      %narrow = trunc i64 %i to i32
    )" + statements)
                                            .uses.front()
                                            .footprint;
  if (!footprint.is_known) return "unknown";
  std::string text;
  for (const auto& [polynomial, suffix] :
       {std::pair{footprint.steps[0], "i"}, {footprint.origin, ""}})
    for (const contract::Monomial& term : polynomial) {
      text += (text.empty() ? "" : " + ") + std::to_string(term.coefficient);
      for (const contract::Factor& factor : term.factors)
        text += "*c" + std::to_string(factor.offset);
      text += suffix;
    }
  return text + " [" + std::to_string(footprint.low) + ", " + std::to_string(footprint.high) + ")" +
         (footprint.is_overwritten ? " overwritten" : "") +
         (footprint.assumes_narrow ? " narrow" : "");
}

/// Stores to `a[%k]`, which `index` computes.
std::string footprint_of_store(const std::string& type, const std::string& index) {
  return footprint_of(index + "\n%p = getelementptr i32, ptr %a, " + type +
                      " %k\n store i32 1, ptr %p");
}

TEST(Footprint, IsAffineInTheIndexAndTheCaptures) {
  EXPECT_EQ(footprint_of_store("i64", "%k = sub i64 3, %i"), "-4i [12, 16) overwritten");
  EXPECT_EQ(footprint_of_store("i32", "%m = mul nsw i32 %narrow, %n\n %k = add nsw i32 %m, %n"),
            "4*c16i + 4*c16 [0, 4) overwritten narrow");
  EXPECT_EQ(footprint_of_store("i64", "%k = mul i64 %i, %i"), "unknown");
  EXPECT_EQ(footprint_of_store("i64", "%k = lshr i64 %i, 1"), "unknown");
}

TEST(Footprint, DoesNotFollowNarrowArithmeticThatMayWrap) {
  EXPECT_EQ(footprint_of_store("i32", "%k = add i32 %narrow, %n"), "unknown");
  EXPECT_EQ(footprint_of_store("i64", "%m = add nsw i32 %narrow, %n\n %k = zext i32 %m to i64"),
            "unknown");
  EXPECT_EQ(footprint_of_store("i16", "%k = trunc i64 %i to i16"), "unknown");
}

TEST(Footprint, IsOverwrittenOnlyIfEveryIndexWritesAllOfIt) {
  const std::string cell =
      "%p = getelementptr [3 x i32], ptr %a, i64 %i\n %q = getelementptr i8, ptr %p, i64 8\n";
  EXPECT_EQ(footprint_of(cell + "store i64 1, ptr %p\n store i32 1, ptr %q"),
            "12i [0, 12) overwritten");
  EXPECT_EQ(footprint_of(cell + "store i32 1, ptr %p\n store i32 1, ptr %q"), "12i [0, 12)");
  EXPECT_EQ(footprint_of(cell + "%x = load i32, ptr %q\n store i32 %x, ptr %p"), "12i [0, 12)");
  EXPECT_EQ(footprint_of(cell + R"(%odd = trunc i64 %i to i1
      br i1 %odd, label %write, label %end
    write:
      store i32 1, ptr %p
      br label %end
    end:)"),
            "12i [0, 4)");
}

TEST(Plan, FollowsBothSidesOfAChoice) {
  EXPECT_EQ(uses_of(plan_of(R"(
      %odd = trunc i64 %i to i1
      %p = select i1 %odd, ptr %a, ptr %b
      store i32 1, ptr %p)")),
            "a:w b:w");
}

TEST(Plan, AFlagFromMemoryChoosesWithoutLosingTheTrace) {
  EXPECT_EQ(uses_of(plan_of(R"(
      %byte = load i8, ptr %a
      %flag = trunc i8 %byte to i1
      %p = select i1 %flag, ptr %a, ptr %b
      store i32 1, ptr %p)")),
            "a:rw b:w");
}

TEST(Plan, FollowsAPointerThroughAnInteger) {
  EXPECT_EQ(uses_of(plan_of(R"(
      %address = ptrtoint ptr %b to i64
      %rounded = and i64 %address, -16
      %p = inttoptr i64 %rounded to ptr
      store i32 1, ptr %p)")),
            "b:w");
}

TEST(Plan, APointerFromAnArrayIsUntraced) {
  EXPECT_EQ(uses_of(plan_of("%p = load ptr, ptr %a\n store i32 1, ptr %p")), "untraced a:r");
}

TEST(Plan, SaysWhetherAnUntracedPointerIsWrittenThrough) {
  EXPECT_TRUE(plan_of("%p = load ptr, ptr %a\n store i32 1, ptr %p").writes_untraced);
  const contract::Plan reader =
      plan_of("%p = load ptr, ptr %a\n %x = load i32, ptr %p\n store i32 %x, ptr %b");
  EXPECT_TRUE(reader.untraced);
  EXPECT_FALSE(reader.writes_untraced);
}

/// Whether a store of 4 bytes to `%p` may leave %a, whose element `%i` is at `%element`.
bool leaves_view(const std::string& statements) {
  return plan_of("%element = call ptr @weft_step(ptr %a, i64 %i, i64 99, i64 1, i64 16)\n" +
                     statements + "\n store i32 0, ptr %p",
                 "declare ptr @weft_step(ptr, i64, i64, i64, i64)")
      .uses.at(0)
      .leaves_view;
}

TEST(Plan, OnlySubscriptsAndMembersStayInAView) {
  EXPECT_FALSE(leaves_view("%p = getelementptr i8, ptr %element, i64 12"));
  EXPECT_FALSE(leaves_view("%p = getelementptr inbounds [4 x i32], ptr %element, i64 0, i64 %i"));
  EXPECT_TRUE(leaves_view("%p = getelementptr i8, ptr %element, i64 13"));
  EXPECT_TRUE(leaves_view("%p = getelementptr i8, ptr %element, i64 -4"));
  EXPECT_TRUE(leaves_view("%p = getelementptr inbounds [5 x i32], ptr %element, i64 0, i64 %i"));
  EXPECT_TRUE(leaves_view("%p = getelementptr i32, ptr %a, i64 %i"));
  EXPECT_TRUE(leaves_view(R"(
      %address = ptrtoint ptr %element to i64
      %next = add i64 %address, 16
      %p = inttoptr i64 %next to ptr)"));
}

TEST(Plan, GathersOnlyWhatIsRead) {
  const contract::Plan plan = plan_of(R"(
      %far = getelementptr i8, ptr %closure, i64 200
      %x = load i32, ptr %far
      store i32 %x, ptr %a)");
  ASSERT_EQ(plan.gathers.size(), 2U);
  EXPECT_EQ(plan.gathers[0].size, 8U);
  EXPECT_EQ(plan.gathers[1].from, 200U);
  EXPECT_EQ(plan.gathers[1].size, 4U);
}

TEST(Plan, GathersAllOfAClosureThatIsIndexed) {
  const contract::Plan plan = plan_of(R"(
      %cell = getelementptr i8, ptr %closure, i64 %i
      %x = load i8, ptr %cell
      store i8 %x, ptr %a)");
  ASSERT_EQ(plan.gathers.size(), 1U);
  EXPECT_EQ(plan.gathers[0].size, 256U);
}

/// Each iteration adds the closure's next byte from 100 on to %a.
contract::Plan plan_of_loop(const std::string& iterations,
                            const std::string& pragma = R"(!{!"llvm.loop.mustprogress"})") {
  return plan_of(R"(
      br label %test
    test:
      %k = phi i64 [0, %start], [%next, %iteration]
      %more = icmp slt i64 %k, )" +
                     iterations + R"(
      br i1 %more, label %iteration, label %end
    iteration:
      %bytes = getelementptr i8, ptr %closure, i64 100
      %byte = getelementptr i8, ptr %bytes, i64 %k
      %x = load i8, ptr %byte
      %old = atomicrmw add ptr %a, i8 %x monotonic
      %next = add nsw i64 %k, 1
      br label %test, !llvm.loop !0
    end:)",
                 "!0 = distinct !{!0, !1}\n!1 = " + pragma);
}

TEST(Plan, SeesThroughAShortLoop) {
  const contract::Plan plan = plan_of_loop("8");
  EXPECT_FALSE(plan.has_loops);
  ASSERT_EQ(plan.gathers.size(), 2U);
  EXPECT_EQ(plan.gathers[1].from, 100U);
  EXPECT_EQ(plan.gathers[1].size, 8U);

  EXPECT_TRUE(plan_of_loop("9").has_loops);
  EXPECT_TRUE(plan_of_loop("%i").has_loops);
  EXPECT_TRUE(plan_of_loop("3", R"(!{!"llvm.loop.unroll.disable"})").has_loops);
}

/// It writes to %b only if `%i + step` is negative, and declares that `%i` is at least `least`.
contract::Plan plan_of_sign_test(int least, int step) {
  return plan_of("%holds = icmp sge i64 %i, " + std::to_string(least) +
                 "\n%index = add nsw i64 %i, " + std::to_string(step) + R"(
      call void @llvm.assume(i1 %holds), !weft.bound !{}
      store i8 0, ptr %a
      %negative = icmp slt i64 %index, 0
      br i1 %negative, label %wrap, label %end
    wrap:
      store i8 0, ptr %b
      br label %end
    end:)");
}

TEST(Plan, DropsATestOfSignOnlyIfABoundDecidesIt) {
  EXPECT_EQ(uses_of(plan_of_sign_test(0, 0)), "a:w");
  EXPECT_EQ(uses_of(plan_of_sign_test(1, -1)), "a:w");
  EXPECT_EQ(uses_of(plan_of_sign_test(0, -1)), "a:w b:w");
  EXPECT_EQ(uses_of(plan_of_sign_test(-1, 0)), "a:w b:w");
}

TEST(Plan, GathersNoValueThatOnlyABoundReads) {
  const auto gathers = [](const std::string& mark) {
    return plan_of(R"(
      %at = getelementptr i8, ptr %closure, i64 100
      %length = load i64, ptr %at
      %holds = icmp sge i64 %length, 0
      store i8 0, ptr %a
      call void @llvm.assume(i1 %holds))" +
                   mark)
        .gathers.size();
  };
  EXPECT_EQ(gathers(", !weft.bound !{}"), 1U);
  EXPECT_EQ(gathers(""), 2U);
}

TEST(Legality, NamesEveryProblemAtOnce) {
  EXPECT_THAT(refusal_of(R"(
      %p = call ptr @malloc(i64 4)
      store ptr %p, ptr %a
      %x = load i32, ptr @counter
      call void @_Z6recordi(i32 %x)
      %entry = getelementptr ptr, ptr %b, i64 %i
      %target = load ptr, ptr %entry
      call void %target())",
                         R"(
      @counter = global i32 0
      declare ptr @malloc(i64)
      declare void @_Z6recordi(i32))"),
              AllOf(HasSubstr("heap memory"), HasSubstr("`counter`"), HasSubstr("`record(int)`"),
                    HasSubstr("indirect call")));
}

TEST(Legality, IgnoresCodeThatCannotRun) {
  EXPECT_EQ(refusal_of(R"(
      br i1 false, label %never, label %end
    never:
      call void @elsewhere()
      br label %end
    end:)",
                       "declare void @elsewhere()"),
            "");
}

TEST(Legality, RefusesWhatABackEndWouldAbortOn) {
  EXPECT_THAT(refusal_of("%x = call i64 @llvm.readcyclecounter()\n store i64 %x, ptr %a"),
              HasSubstr("llvm.readcyclecounter"));
  EXPECT_THAT(refusal_of("%x = atomicrmw add ptr %a, i128 1 monotonic"), HasSubstr("8 bytes"));
  EXPECT_THAT(refusal_of("%x = load x86_fp80, ptr %a\n %y = fmul x86_fp80 %x, %x\n"
                         "store x86_fp80 %y, ptr %a"),
              HasSubstr("long double"));
}

TEST(Legality, RefusesAWriteToTheClosure) {
  EXPECT_THAT(refusal_of("store i64 %i, ptr %at_b"), HasSubstr("one of its captures"));
}

} // namespace
} // namespace weft::detail::compiler

// Passes alone, on a few lines of IR.
#include "compiler/named_passes.hpp"
#include "compiler/refusal.hpp"
#include "support/concat.hpp"

#include <gmock/gmock.h>

namespace weft::detail::compiler {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

#ifdef __aarch64__
constexpr const char* level = "armv8-a";
#else
constexpr const char* level = "x86-64-v3";
#endif

std::string after(const std::vector<std::string>& passes, const std::string& ir) {
  return run_passes({ir, passes, {.compilation = {.target = {"cpu", level, 16}}}}).code;
}

/// A loop that is marked as parallel. `%x` and `%y` are the members of the point `%i`, and
/// `%chosen` is either. Each access is put in the loop's group.
std::string parallel_loop(const std::vector<std::string>& accesses) {
  std::string text = R"(
    define void @kernel(ptr noalias %points, ptr noalias %out, i64 %axis) {
    start:
      %variable = alloca [1024 x float]
      br label %loop
    loop:
      %i = phi i64 [0, %start], [%next, %loop]
      %x = getelementptr inbounds [2 x float], ptr %points, i64 %i, i64 0
      %y = getelementptr inbounds [2 x float], ptr %points, i64 %i, i64 1
      %chosen = getelementptr inbounds [2 x float], ptr %points, i64 %i, i64 %axis
      %result = getelementptr inbounds float, ptr %out, i64 %i
      %shifted = getelementptr inbounds float, ptr %result, i64 %axis
      %own = getelementptr inbounds float, ptr %variable, i64 %i
      %shared = getelementptr inbounds float, ptr %variable, i64 %axis
    )";
  for (const std::string& access : accesses) text += access + ", !llvm.access.group !0\n";
  return text + R"(
      %next = add nuw nsw i64 %i, 1
      %more = icmp ult i64 %next, 1024
      br i1 %more, label %loop, label %end, !llvm.loop !1
    end:
      ret void
    }
    !0 = distinct !{}
    !1 = distinct !{!1, !{!"llvm.loop.parallel_accesses", !0}})";
}

bool stays_parallel(const std::vector<std::string>& accesses) {
  return after({"keep_item_order"}, parallel_loop(accesses)).find("parallel_accesses") !=
         std::string::npos;
}

TEST(CutUniformChains, CutsOnlyALongChainThatNoLaneChanges) {
  const auto cuts = [](const std::string& start, int links) {
    std::string lines = "%v0 = add i64 " + start + ", 1\n";
    for (int link = 0; link < links; ++link)
      lines += concat("%v", link + 1, " = mul i64 %v", link, ", %v", link, "\n");
    return after({"cut_uniform_chains"}, parallel_loop({lines + "store float 0.0, ptr %x"}))
               .find("freeze") != std::string::npos;
  };
  EXPECT_TRUE(cuts("%axis", 30));
  EXPECT_FALSE(cuts("%axis", 4));
  EXPECT_FALSE(cuts("%i", 30));
}

TEST(KeepItemOrder, UnmarksALoopWhoseStoreALaterAccessCouldPass) {
  EXPECT_FALSE(stays_parallel(
      {"%a = load float, ptr %x", "store float 0.0, ptr %chosen", "%b = load float, ptr %y"}));
  EXPECT_FALSE(stays_parallel(
      {"store float 1.0, ptr %x", "store float 0.0, ptr %chosen", "store float 2.0, ptr %y"}));
}

TEST(KeepItemOrder, LeavesTheMarkWhereNothingCanPass) {
  EXPECT_TRUE(stays_parallel({"%a = load float, ptr %chosen", "store float %a, ptr %x",
                              "store float %a, ptr %y", "store float %a, ptr %result"}));
  EXPECT_TRUE(stays_parallel({"store float 0.0, ptr %result", "%a = load float, ptr %shifted"}));
}

TEST(KeepItemOrder, UnmarksALoopWithAnOrderedAccess) {
  EXPECT_FALSE(stays_parallel({"%a = load atomic float, ptr %result monotonic, align 4"}));
  EXPECT_FALSE(stays_parallel({"store volatile float 0.0, ptr %result"}));
}

TEST(KeepItemOrder, UnmarksALoopWhoseIterationsShareAVariable) {
  EXPECT_FALSE(stays_parallel({"store float 0.0, ptr %shared"}));
  EXPECT_TRUE(stays_parallel({"store float 0.0, ptr %own"}));
}

std::string choice(const std::string& call) {
  return after({"order_zeros"}, "define float @kernel(float %x, float %y) {\n %z = call " + call +
                                    "\n ret float %z }");
}

TEST(OrderZeros, ChangesOnlyAChoiceThatCouldMeetTwoZeros) {
  EXPECT_THAT(choice("float @llvm.maxnum(float %x, float %y)"), HasSubstr("llvm.maximumnum"));
  EXPECT_THAT(choice("float @llvm.minnum(float %x, float 0.0)"), HasSubstr("llvm.minimumnum"));
  EXPECT_THAT(choice("float @llvm.maxnum(float %x, float 1.0)"), Not(HasSubstr("maximumnum")));
  EXPECT_THAT(choice("nsz float @llvm.maxnum(float %x, float %y)"), Not(HasSubstr("maximumnum")));
}

/// The blocks that are left of one with `count` stores and then a variable, if `has_variable`.
std::size_t pieces_of_block(int count, bool has_variable = false) {
  std::string ir = "define void @kernel(ptr %p) {\n";
  for (int store = 0; store < count; ++store) ir += "store volatile i32 0, ptr %p\n";
  if (has_variable) ir += "%variable = alloca i32\n store ptr %variable, ptr %p\n";
  return 1 + llvm::StringRef(after({"split_long_blocks", "simplifycfg"}, ir + "ret void }"))
                 .count("br label");
}

TEST(SplitLongBlocks, CutsOnlyALongBlockAndLlvmLeavesItCut) {
  EXPECT_EQ(pieces_of_block(700), 1U);
  EXPECT_EQ(pieces_of_block(1500), 20U);
}

TEST(SplitLongBlocks, KeepsVariablesInTheFirstBlock) { EXPECT_EQ(pieces_of_block(1500, true), 1U); }

TEST(MakeReducible, KeepsAValueThatGoesToBothEntriesOfALoop) {
  // It goes round `left` until the count is 2, and then leaves through `right`.
  const std::string walk = R"(
    define internal i32 @walk(i1 %side) {
    start:
      br i1 %side, label %left, label %right
    left:
      %a = phi i32 [0, %start], [%next, %both]
      br label %both
    right:
      %b = phi i32 [0, %start], [%next, %both]
      %done = icmp ne i32 %b, 0
      br i1 %done, label %end, label %both
    both:
      %count = phi i32 [%a, %left], [%b, %right]
      %next = add i32 %count, 1
      %again = icmp ult i32 %next, 2
      br i1 %again, label %left, label %right
    end:
      ret i32 %b
    })";
  // A flag now chooses the entry, and `left` still gets the count.
  EXPECT_THAT(after({"make_reducible"}, walk),
              AllOf(HasSubstr("phi i1"), HasSubstr("%a = phi i32 [ %next,")));
}

constexpr const char* doubling = R"(
    define i32 @twice(i32 %x) {
      %y = add i32 %x, %x
      ret i32 %y
    }
    define i32 @weft.body() {
      %y = call i32 @twice(i32 21)
      ret i32 %y
    })";

TEST(NamedPasses, RunInOrderAndMixWithLlvms) {
  EXPECT_THAT(after({"inline_calls", "instsimplify,adce", "drop_unused"}, doubling),
              AllOf(HasSubstr("ret i32 42"), Not(HasSubstr("@twice"))));
  EXPECT_THAT(after({"drop_unused", "inline_calls"}, doubling), HasSubstr("@twice"));
}

TEST(NamedPasses, RefuseWhatTheyCannotRun) {
  const auto refuses = [](const char* words) { return ThrowsMessage<Refusal>(HasSubstr(words)); };
  EXPECT_THAT([] { after({"flaten"}, doubling); }, refuses("flatten, "));
  EXPECT_THAT([] { after({"flatten"}, "\n\nint main() {}"); }, refuses("at line 3"));
  EXPECT_THAT([] { after({"flatten"}, ""); }, refuses("no function"));
  EXPECT_THAT([] { after({"build_entry"}, doubling); }, refuses("bind_arguments"));
  EXPECT_THAT([] { after({"make_plan"}, doubling); }, refuses("closure"));
  EXPECT_THAT([] { run_passes({doubling, {"optimise"}, {}}); }, refuses("--target"));
}

constexpr const char* loop_with_two_entries = R"(
  define void @kernel(ptr %p, i1 %skips, i32 %n) {
    br i1 %skips, label %test, label %body
  body:
    %left = phi i32 [%n, %0], [%fewer, %test]
    store volatile i32 %left, ptr %p
    br label %test
  test:
    %count = phi i32 [6, %0], [%left, %body]
    %fewer = add i32 %count, -1
    %again = icmp sgt i32 %count, 1
    br i1 %again, label %body, label %end
  end:
    ret void
  })";

TEST(MakeReducible, GivesALoopOneWayInAndLeavesNoValueUndefined) {
  EXPECT_THAT(after({"make_reducible"}, loop_with_two_entries),
              AllOf(HasSubstr("phi i1"), Not(HasSubstr("poison"))));
}

TEST(KeepReducible, MarksOnlyAHeaderThatBranchesTwoWaysIntoItsLoop) {
  EXPECT_THAT(after({"make_reducible", "keep_reducible"}, loop_with_two_entries),
              HasSubstr(" asm "));
  EXPECT_THAT(after({"keep_reducible"}, parallel_loop({})), Not(HasSubstr(" asm ")));
}

TEST(StageRows, TakesALoopThatStartsWithTheLoadOfOneOfTwoRows) {
  EXPECT_THAT(after({"stage_rows"}, R"(
    define void @kernel(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr %out, i64 %count) {
    start:
      br label %loop
    loop:
      %p = phi ptr addrspace(1) [%a, %start], [%next_p, %loop]
      %q = phi ptr addrspace(1) [%b, %start], [%next_q, %loop]
      %i = phi i64 [0, %start], [%next, %loop]
      %sum = phi i512 [0, %start], [%next_sum, %loop]
      %x = load i512, ptr addrspace(1) %p, !invariant.load !0, !weft.own_row !0
      %y = load i512, ptr addrspace(1) %q, !invariant.load !0, !weft.common_row !0
      %term = and i512 %x, %y
      %next_sum = add i512 %sum, %term
      %next_p = getelementptr inbounds i8, ptr addrspace(1) %p, i64 64
      %next_q = getelementptr inbounds i8, ptr addrspace(1) %q, i64 64
      %next = add nuw nsw i64 %i, 1
      %done = icmp eq i64 %next, %count
      br i1 %done, label %end, label %loop
    end:
      store i512 %next_sum, ptr %out
      ret void
    }
    !0 = !{})"),
              AllOf(HasSubstr("cp.async"), HasSubstr("load i512, ptr addrspace(3)")));
}

/// A chain of that many sums, with `middle` half way along it.
std::string chain_of_sums(int count, const std::string& middle) {
  std::string text = "declare void @barrier() convergent\n"
                     "define void @kernel(ptr %p, i32 %v0) {\nbr label %body\nbody:\n";
  for (int k = 0; k < count; ++k)
    text += concat(k == count / 2 ? middle : "", "%v", k + 1, " = add i32 %v", k, ", %v0\n");
  return text + concat("store i32 %v", count, ", ptr %p\nret void\n}");
}

TEST(OutlineRegions, CutsOnlyAVeryLongKernelAndLeavesItsBarriers) {
  EXPECT_THAT(after({"outline_regions"}, chain_of_sums(20'000, "")), Not(HasSubstr("@kernel.")));
  const std::string cut =
      after({"outline_regions"}, chain_of_sums(40'000, "call void @barrier()\n"));
  const std::size_t start = cut.find("define void @kernel(");
  const std::string kernel = cut.substr(start, cut.find("\n}", start) - start);
  EXPECT_THAT(kernel, AllOf(HasSubstr("call void @kernel."), HasSubstr("call void @barrier()")));
  EXPECT_LT(std::ranges::count(kernel, '\n'), 2000);
}

} // namespace
} // namespace weft::detail::compiler

// The passes that work round drivers' faults: where they act, and where they must cost nothing.
#include "compiler/named_passes.hpp"

#include <gtest/gtest.h>

#include <sstream>

namespace weft::detail::compiler {
namespace {

/// Whether `pass` leaves `mark` in a kernel of these lines.
bool leaves(const std::string& pass, const std::string& mark, const std::string& lines) {
  const std::string ir = R"(
    declare i32 @weft.built_in(i32, i32)
    declare void @weft_barrier()
    define void @kernel(ptr addrspace(1) noalias %p, ptr addrspace(1) noalias %q, i32 %a, i32 %b) {
      %me = call i32 @weft.built_in(i32 27, i32 0)
    )" + lines + "\nret void\n}";
  return run_passes({ir, {pass}, {.compilation = {.target = {"vulkan", "spirv", 32, 256}}}})
             .code.find(mark) != std::string::npos;
}

TEST(HideSwappedBytes, HidesASwapButNotARotation) {
  const auto hides = [](const std::string& down) {
    return leaves("hide_swapped_bytes", "opaque_zero",
                  "%low = and i32 %a, 255 \n %up = shl i32 %low, 8 \n %down = lshr i32 " + down +
                      "\n %both = or i32 %up, %down");
  };
  EXPECT_TRUE(hides("%a, 8"));
  EXPECT_FALSE(hides("%a, 24"));
  EXPECT_FALSE(hides("%b, 8"));
}

TEST(HideTestedProducts, HidesAProductThatIsComparedWithAConstant) {
  const auto hides = [](const std::string& limit) {
    return leaves("hide_tested_products", "opaque_zero",
                  "%product = mul i32 %a, %b \n %over = icmp ugt i32 %product, " + limit);
  };
  EXPECT_TRUE(hides("65535"));
  EXPECT_FALSE(hides("%me"));
}

TEST(HideWideBounds, HidesWhatCouldClampALongWord) {
  const auto hides = [](const std::string& lines) {
    return leaves("hide_wide_bounds", "opaque_zero",
                  "%x = zext i32 %a to i64 \n %y = zext i32 %b to i64 \n" + lines);
  };
  EXPECT_TRUE(hides("%c = icmp sgt i64 %x, 1"));
  EXPECT_TRUE(hides("%c = icmp sgt i64 %x, %y \n %most = select i1 %c, i64 %x, i64 %y"));
  EXPECT_TRUE(hides("%c = icmp eq i64 %x, %y \n %sum = select i1 %c, i64 -1, i64 %x"));
  EXPECT_FALSE(hides("%c = icmp eq i64 %x, %y \n %sum = select i1 %c, i64 5, i64 %x"));
  EXPECT_FALSE(hides("%c = icmp sgt i64 %x, %y"));
  EXPECT_TRUE(hides("%c = icmp eq i64 %x, 0"));
  EXPECT_FALSE(hides("%c = icmp eq i64 %x, 1"));
  EXPECT_FALSE(hides("%c = icmp sgt i32 %a, 1"));
}

TEST(HideLowBits, HidesALoneBitOfALongWord) {
  const auto hides = [](const std::string& lines) {
    return leaves("hide_low_bits", "opaque_zero",
                  "%x = load i64, ptr addrspace(1) %p \n %low = trunc i64 %x to i32 \n" + lines);
  };
  EXPECT_TRUE(hides("%bit = and i64 %x, 1"));
  EXPECT_TRUE(hides("%bit = trunc i64 %x to i1"));
  EXPECT_TRUE(hides("%sum = add i32 %low, %a \n %bit = and i32 %sum, 1"));
  EXPECT_TRUE(hides("%bit = shl i32 %low, 31"));
  EXPECT_TRUE(hides("%wide = zext i64 %x to i128 \n %odd = trunc i128 %wide to i65"));
  EXPECT_FALSE(hides("%bits = and i64 %x, 3"));
  EXPECT_FALSE(hides("%sum = add i32 %b, %a \n %bit = and i32 %sum, 1"));
}

TEST(HideSignFactors, HidesTheSignBitOfAWordInALongProduct) {
  const auto hides = [](const std::string& line) {
    return leaves("hide_sign_factors", "opaque_zero", "%x = sext i32 %a to i64 \n" + line);
  };
  EXPECT_TRUE(hides("%y = shl i64 %x, 31"));
  EXPECT_TRUE(hides("%y = mul i64 %x, 2147483648"));
  EXPECT_FALSE(hides("%y = shl i64 %x, 30"));
  EXPECT_FALSE(hides("%y = shl i32 %a, 31"));
}

TEST(HideComparedZeros, HidesAZeroInATestOfOrder) {
  const auto hides = [](const std::string& test, const std::string& bound) {
    return leaves("hide_compared_zeros", "opaque_zero",
                  "%x = bitcast i32 %a to float \n %c = fcmp " + test + " float %x, " + bound);
  };
  EXPECT_TRUE(hides("olt", "0.0"));
  EXPECT_TRUE(hides("uge", "-0.0"));
  EXPECT_FALSE(hides("olt", "1.0"));
  EXPECT_FALSE(hides("oeq", "0.0"));
}

/// `%mine` differs between items, and `%ours` does not.
bool forces_continuations(const std::string& lines) {
  return leaves("force_continuations", "opaque_zero",
                "%mine = icmp eq i32 %me, 0 \n %ours = icmp eq i32 %a, 0 \n" + lines);
}

const std::string barrier = "\n call void @weft_barrier() \n";

TEST(ForceContinuations, ActsOnALoopThatItemsLeaveApartOnlyOutsideAPlainIf) {
  const auto loop = [](const std::string& entered, const std::string& repeated) {
    return "br i1 " + entered + ", label %loop, label %done \n loop: br i1 " + repeated +
           ", label %loop, label %done \n done:" + barrier;
  };
  EXPECT_TRUE(forces_continuations(loop("%ours", "%mine")));
  EXPECT_FALSE(forces_continuations(loop("%mine", "%mine")));
  EXPECT_FALSE(forces_continuations(loop("%ours", "%ours")));
}

TEST(ForceContinuations, ActsOnASharedJoinOnlyInAKernelThatIsCut) {
  const auto nested = [](const std::string& between, const std::string& inner) {
    return "br i1 %ours, label %outer, label %done \n outer:" + between + " br i1 " + inner +
           ", label %inner, label %done \n inner: br label %done \n done:";
  };
  EXPECT_TRUE(forces_continuations(nested(barrier, "%mine")));
  EXPECT_FALSE(forces_continuations(nested(barrier, "%ours")));
  EXPECT_FALSE(forces_continuations(nested("", "%mine")));
}

TEST(ForceContinuations, ActsOnABarrierThatAnIterationMaySkip) {
  const auto loop = [](const std::string& inner) {
    return "br label %loop \n loop: br i1 %ours, label %wait, label %on \n wait:" + barrier +
           "br i1 " + inner +
           ", label %some, label %all \n some: br label %all \n"
           "all: br label %on \n on: br i1 %ours, label %loop, label %done \n done:";
  };
  EXPECT_TRUE(forces_continuations(loop("%mine")));
  EXPECT_FALSE(forces_continuations(loop("%ours")));
}

TEST(ForceContinuations, ActsOnManyBarriersThatMayBeSkipped) {
  const auto skippable = [](int count) {
    std::ostringstream lines;
    for (int k = 0; k < count; ++k)
      lines << "br i1 %ours, label %wait" << k << ", label %on" << k << "\n wait" << k << ":"
            << barrier << "br label %on" << k << "\n on" << k << ":\n";
    return lines.str();
  };
  EXPECT_TRUE(forces_continuations(skippable(12)));
  EXPECT_FALSE(forces_continuations(skippable(3)));
}

TEST(KeepAccessOrder, MarksAStoreOnlyAmongStridedAccesses) {
  const auto marks = [](const std::string& element) {
    return leaves("keep_access_order", "store volatile",
                  "%x = getelementptr " + element + R"(, ptr addrspace(1) %p, i32 %me
      %chosen = getelementptr float, ptr addrspace(1) %x, i32 %a
      store float 1.0, ptr addrspace(1) %x
      store float 2.0, ptr addrspace(1) %chosen)");
  };
  EXPECT_TRUE(marks("[2 x float]"));
  EXPECT_FALSE(marks("float"));
}

TEST(KeepAccessOrder, MarksALoadOnlyIfItCrossesABarrierAndMayBeOverwritten) {
  const auto marks = [](const std::string& between, const std::string& array) {
    return leaves("keep_access_order", "load volatile",
                  "%old = load i32, ptr addrspace(1) %p \n" + between +
                      "\n store i32 %old, ptr addrspace(1) " + array +
                      "\n call void @weft_barrier()");
  };
  EXPECT_TRUE(marks("call void @weft_barrier()", "%p"));
  EXPECT_FALSE(marks("call void @weft_barrier()", "%q"));
  EXPECT_FALSE(marks("", "%p"));
}

} // namespace
} // namespace weft::detail::compiler

// The tuned path: what the code for ordinary kernels must look like.
#include "requests.hpp"

#include "compiler/pipeline.hpp"
#include "tools/weft/support/process.hpp"

#include <weft/weft.hpp>

#include <gmock/gmock.h>

#include <cmath>
#include <fstream>

namespace weft::detail::compiler::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string assembly_of(const contract::CompileRequest& request) {
  const tool::TemporaryFolder folder;
  const std::string file = folder.path() / "kernel.so";
  std::ofstream(file) << compile(request).code;
  return tool::capture({{WEFT_LLVM_TOOLS "/llvm-objdump", "--disassemble", file}}).out;
}

contract::CompileRequest triad(const contract::TargetSpec& target) {
  const Array<float> a, b, c;
  return request_for<Index>([=, s = 0.4F](Index i) { a[i] = b[i] + s * c[i]; }, target);
}

TEST(GpuCode, AStreamingLoopGivesEachThreadSixteenBytes) {
  const contract::Binary binary = compile(triad(cuda()));
  EXPECT_THAT(binary.tile, ElementsAre(4, 1, 1));
  EXPECT_THAT(binary.code, ContainsRegex(R"(ld\.global\.nc\.(v4\.b32|v2\.b64))"));
  EXPECT_THAT(binary.code, ContainsRegex(R"(st\.global\.(v4\.b32|v2\.b64))"));
  EXPECT_THAT(binary.code, Not(HasSubstr(".local")));
}

TEST(GpuCode, AShortIntegerIsNegatedInThirtyTwoBits) {
  const Array<std::int16_t> a, b, c;
  const auto body = [=](Index i) {
    a[i] = static_cast<std::int16_t>(-a[i]);
    b[i] = static_cast<std::int16_t>(std::abs(b[i]));
    c[i] = static_cast<std::int16_t>(7 - c[i]);
  };
  const std::string code = compile(request_for<Index>(body, cuda())).code;
  EXPECT_THAT(code, Not(ContainsRegex(R"((neg|abs|sub)\.s16)")));
  for (const std::string operation : {"neg", "abs", "sub"})
    EXPECT_THAT(code, HasSubstr(operation + ".s32 wide0"));
}

TEST(GpuCode, MisalignedArraysGetNoWideAccess) {
  contract::CompileRequest request = triad(cuda());
  for (contract::PointerFacts& facts : request.specialisation.pointers) facts.aligned = 0;
  EXPECT_THAT(compile(request).code, Not(ContainsRegex(R"(global(\.nc)?\.v[24])")));
}

TEST(GpuCode, ArraysThatMayOverlapAreNotReadThroughTheReadOnlyCache) {
  contract::CompileRequest request = triad(cuda());
  for (contract::PointerFacts& facts : request.specialisation.pointers) facts.alias_class = 1;
  EXPECT_THAT(compile(request).code, Not(HasSubstr(".nc")));
}

TEST(GpuCode, AnAtomicOnAmdIsOneInstructionOnlyInDeviceMemory) {
  const Array<float> floats;
  const Array<double> doubles;
  const Array<int> integers;
  const auto update = [=](Index i) {
    atomic_add(floats[i], 1.0F);
    atomic_add(doubles[i], 1.0);
    atomic_max(integers[i], 1);
    atomic_or(integers[i + 1], 2);
    atomic_sub(integers[i + 2], 3);
  };
  contract::CompileRequest request = request_for<Index>(update, {"hip", "gfx90a", 64, 4096});
  EXPECT_THAT(assembly_of(request), Not(ContainsRegex("atomic_(add_f|smax|or)")));
  for (contract::PointerFacts& facts : request.specialisation.pointers) facts.in_device_memory = 1;
  EXPECT_THAT(assembly_of(request),
              testing::AllOf(HasSubstr("global_atomic_add_f32"), HasSubstr("global_atomic_add_f64"),
                             HasSubstr("global_atomic_smax"), Not(HasSubstr("cmpswap"))));
  request.specialisation.pointers[0].in_device_memory = 0;
  EXPECT_THAT(assembly_of(request),
              testing::AllOf(HasSubstr("cmpswap"), Not(HasSubstr("atomic_add_f32")),
                             HasSubstr("global_atomic_add_f64")));
}

TEST(GpuCode, AStencilsThreadTakesSeveralRows) {
  const Array<double, 2> u, next;
  const auto relax = [=](Index i, Index j) {
    next(i, j) = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1);
  };
  EXPECT_GT(compile(request_for<Index, Index>(relax, cuda())).tile[1], 1U);
}

TEST(GpuCode, AFailedCheckNeverTraps) {
  const Array<int> x;
  const auto checked = [=](Index i) {
    if (x[i] < 0) throw 1;
  };
  const contract::CompileRequest request = request_for<Index>(checked, cuda());
  EXPECT_EQ(request.analysis.plan.sites.size(), 1U);
  EXPECT_THAT(compile(request).code, Not(HasSubstr("trap")));
}

TEST(GpuCode, ACopyOfAConstantTableIsReadFromGlobalMemory) {
  const Array<int> x;
  const auto look_up = [=](Index i) {
    int table[] = {3, 1, 4, 1, 5, 9, 2, 6};
    x[i] = table[x[i]];
  };
  EXPECT_THAT(compile(request_for<Index>(look_up, cuda())).code, Not(HasSubstr("ld.local")));
}

TEST(GpuCode, LoadsStartBeforeASquareRootButNotBeforeAStore) {
  const Array<float> x, y;
  const auto roots = [=](Index i) {
    const float root = std::sqrt(x[9 * i]);
    y[9 * i] = root + x[9 * i + 50];
    x[9 * i] = y[7 * i];
  };
  const std::string code = compile(request_for<Index>(roots, cuda())).code;
  EXPECT_THAT(code, ContainsRegex(R"(ld\.global.*ld\.global.*sqrt.*st\.global.*ld\.global)"));
}

TEST(GpuCode, ALoadBesideAnEarlierOneStaysBehindASquareRoot) {
  const Array<float> x, y;
  const auto roots = [=](Index i) {
    const float root = std::sqrt(x[9 * i]);
    y[9 * i] = root + x[9 * i + 5];
  };
  const std::string code = compile(request_for<Index>(roots, cuda())).code;
  EXPECT_THAT(code, ContainsRegex(R"(ld\.global.*sqrt.*ld\.global)"));
  EXPECT_THAT(code, Not(ContainsRegex(R"(ld\.global.*ld\.global.*sqrt)")));
}

TEST(GpuCode, AKernelThatStartsEarlyWaitsBeforeItTouchesMemory) {
  contract::CompileRequest request = triad(cuda());
  request.specialisation.dependent_launch = true;
  EXPECT_FALSE(compile(request).dependent_launch);
  request.target.features = contract::dependent_launches;
  for (const std::uint32_t direct_bytes : {4096, 0}) {
    request.target.max_direct_arguments = direct_bytes;
    const contract::Binary binary = compile(request);
    EXPECT_TRUE(binary.dependent_launch);
    EXPECT_LT(binary.code.find("griddepcontrol.wait"), binary.code.find("ld.global"));
    EXPECT_THAT(binary.code, Not(HasSubstr(".nc")));
  }
}

TEST(GpuCode, ATileIsLoadedAnIterationAheadOnlyFromAnArrayThatIsNotWritten) {
  const Array<float> x, y;
  const auto tiled = [=](Item<1> it) {
    float* tile = it.local<float, 1024>();
    float total = 0;
    for (Index first = 0; first < x.shape(0); first += it.group_size()) {
      tile[it.local_id()] = x[first + it.local_id()];
      it.barrier();
      total += tile[1];
      it.barrier();
    }
    y[it.global_id()] = total;
  };
  contract::CompileRequest request = request_for<Item<1>>(tiled, cuda());
  const auto loads_twice = ContainsRegex(R"(ld\.global.*ld\.global)");
  EXPECT_THAT(compile(request).code, loads_twice);
  for (contract::PointerFacts& facts : request.specialisation.pointers) facts.alias_class = 1;
  EXPECT_THAT(compile(request).code, Not(loads_twice));
}

TEST(GpuCode, AnAngleThatCannotBeHugeNeedsNoLongReduction) {
  const Array<float> x;
  const auto small = [=](Index i) { x[i] = std::cos(static_cast<float>(i & 0xffff) * 0.5F); };
  const auto large = [=](Index i) { x[i] = std::cos(static_cast<float>(i & 0xffff) * 2.5F); };
  EXPECT_THAT(compile(request_for<Index>(small, cuda())).code, Not(HasSubstr("evaluate_huge")));
  EXPECT_THAT(compile(request_for<Index>(large, cuda())).code, HasSubstr("evaluate_huge"));
}

TEST(GpuCode, LaterGpusGetTheNewestKnownArchitectureAndOlderOnesAreRefused) {
  EXPECT_THAT(compile(triad(cuda("sm_120"))).code, HasSubstr(".target sm_90"));
  EXPECT_THAT([] { compile(triad(cuda("sm_52"))); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("sm_70")));
}

#ifdef __aarch64__

TEST(ArmCode, AStreamingLoopUsesNeonOrSve) {
  for (const char* neon : {"armv8-a", "neoverse-n1"})
    EXPECT_THAT(assembly_of(triad(cpu(neon))), ContainsRegex("fmla.v[0-9]+.4s")) << neon;
  for (const char* sve : {"armv8.2-a+sve", "armv9-a", "neoverse-v1", "a64fx"})
    EXPECT_THAT(assembly_of(triad(cpu(sve))), ContainsRegex("fm(la|ad).z[0-9]+.s")) << sve;
}

TEST(ArmCode, MathsFunctionsAreVectorisedAndNeedNoLibrary) {
  const Array<double> x, y;
  const auto wave = [=](Index i) { y[i] = std::exp(x[i]) * std::sin(x[i]); };
  EXPECT_THAT(assembly_of(request_for<Index>(wave, cpu("neoverse-v2"))),
              testing::AllOf(ContainsRegex("fmla.(v[0-9]+.2d|z[0-9]+.d)"),
                             Not(ContainsRegex("bl.(exp|sin)"))));
}

TEST(ArmCode, AtomicsAreSingleInstructionsWhereThereAreAny) {
  const Array<int> x;
  const auto count = [=](Index) { atomic_add(x[0], 1); };
  EXPECT_THAT(assembly_of(request_for<Index>(count, cpu("armv8-a"))), HasSubstr("ldxr"));
  EXPECT_THAT(assembly_of(request_for<Index>(count, cpu("armv8.1-a"))),
              ContainsRegex("(ld|st)add"));
}

#endif

TEST(CpuCode, AStreamingLoopUsesTheProcessorsVectors) {
  EXPECT_THAT(assembly_of(triad(cpu("x86-64"))), ContainsRegex("addps.*xmm"));
  EXPECT_THAT(assembly_of(triad(cpu("haswell"))), ContainsRegex("vfmadd...ps.*ymm"));
  EXPECT_THAT(assembly_of(triad(cpu("znver4"))), ContainsRegex("vfmadd...ps.*zmm"));
}

TEST(CpuCode, MathsFunctionsAreVectorisedAndNeedNoLibrary) {
  const Array<double> x, y;
  const auto wave = [=](Index i) { y[i] = std::exp(x[i]) * std::sin(x[i]); };
  const std::string assembly = assembly_of(request_for<Index>(wave, cpu("haswell")));
  EXPECT_THAT(assembly, ContainsRegex("vfmadd...pd.*ymm"));
  EXPECT_THAT(assembly, Not(HasSubstr("@plt")));
}

std::size_t count_of(const std::string& text, std::string_view word) {
  std::size_t count = 0;
  for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

TEST(CpuCode, ARarePathIsTestedForAllLanesAtOnce) {
  const Array<float> x, y;
  const auto wave = [=](Index i) { y[i] = std::cos(x[i]); };
  contract::CompileRequest request = request_for<Index>(wave, cpu("haswell"));
  request.specialisation.tuning.share = contract::Tuning::Share::least;
  request.output = contract::Output::ir;
  const std::string code = compile(request).code;
  EXPECT_THAT(code, ContainsRegex("bitcast <8 x i1> [^ ]+ to i8"));
  EXPECT_THAT(code, Not(HasSubstr("extractelement <8 x i1>")));
}

TEST(CpuCode, ALongChainRunsInFourVectorsAtOnce) {
  const Array<float> x;
  const auto iterate = [=](Index i) {
    float value = x[i];
    for (Index step = 0; step < x.size(); ++step) {
      [&]<int... K>(std::integer_sequence<int, K...>) {
        ((value = value * value + K), ...);
      }(std::make_integer_sequence<int, 60>());
      value = std::sqrt(value);
    }
    x[i] = value;
  };
  contract::CompileRequest request = request_for<Index>(iterate, cpu("haswell"));
  request.specialisation.tuning.share = contract::Tuning::Share::more;
  EXPECT_EQ(count_of(assembly_of(request), "vsqrtps"), 4U);
}

TEST(CpuCode, InnerSumsCanBeVectorisedAcrossIndices) {
  const Array<float> x, y;
  const auto pull = [=](Index i) {
    float total = 0;
    for (Index j = 0; j < x.size(); ++j) total += std::sqrt(x[j] - x[i]);
    y[i] = total;
  };
  contract::CompileRequest request = request_for<Index>(pull, cpu("haswell"));
  request.specialisation.tuning.share = contract::Tuning::Share::more;
  EXPECT_THAT(assembly_of(request), ContainsRegex("vaddps.*ymm"));
}

TEST(CpuCode, SoCanInnerLoopsThatTouchNoMemory) {
  const Array<float> x;
  const auto iterate = [=](Index i) {
    float value = x[i];
    for (Index step = 0; step < x.size(); ++step) value = std::sqrt(value + 1);
    x[i] = value;
  };
  contract::CompileRequest request = request_for<Index>(iterate, cpu("haswell"));
  request.specialisation.tuning.share = contract::Tuning::Share::more;
  EXPECT_THAT(assembly_of(request), ContainsRegex("vsqrtps.*ymm"));
}

TEST(CpuCode, SoCanInnerLoopsOfUnequalLengthsThatReadOnce) {
  const Array<int> length;
  const Array<float, 2> rows;
  const Array<float> y;
  const auto add_row = [=](Index i) {
    float total = 0;
    for (int k = 0; k < length[i]; ++k) total += std::sqrt(1 / read_once(rows(k, i)));
    y[i] = total;
  };
  contract::CompileRequest request = request_for<Index>(add_row, cpu("haswell"));
  request.specialisation.tuning.share = contract::Tuning::Share::more;
  EXPECT_THAT(assembly_of(request), HasSubstr("vsqrtps"));
}

/// Whether the code runs the body's loops for several indices at once.
template <class Body>
bool runs_across_indices(const Body& body, contract::Tuning::Share share = {}) {
  contract::CompileRequest request = request_for<Index>(body, cpu("haswell"));
  request.specialisation.tuning.share = share;
  request.output = contract::Output::ir;
  return compile(request).tile[0] > 1;
}

TEST(CpuCode, TheFirstVariantVectorisesTheOuterLoopWhereThatPays) {
  const Array<float> x, y;
  const Array<float, 2> table;
  const auto filter = [=](Index i) {
    for (Index k = 0; k < x.size(); ++k) y[i] += x[k] * x[i + k];
  };
  EXPECT_TRUE(runs_across_indices(filter));
  EXPECT_FALSE(runs_across_indices(filter, contract::Tuning::Share::least));
  EXPECT_TRUE(runs_across_indices([=](Index i) {
    for (Index k = 0; k < table.shape(0); ++k) table(k, i) = x[k] * y[i];
  }));
}

TEST(CpuCode, AndNowhereElse) {
  const Array<float> x, y;
  const Array<int> start, counts;
  const Array<float, 2> table;
  EXPECT_FALSE(runs_across_indices([=](Index i) {
    for (int k = start[i]; k < start[i + 1]; ++k) y[i] += x[k];
  })) << "lengths differ";
  EXPECT_FALSE(runs_across_indices([=](Index i) {
    for (Index k = 0; k < table.shape(1); ++k) y[i] += table(i, k) * x[k];
  })) << "each has a row";
  EXPECT_FALSE(runs_across_indices([=](Index i) {
    for (Index k = 0; k < start.size(); ++k) counts[i] += start[k] * start[i + k];
  })) << "the inner loop is vectorised";
  EXPECT_FALSE(runs_across_indices([=](Index i) {
    float total = 0;
    for (Index k = 0; k < x.size(); ++k)
      if (x[k] == x[i]) total += std::exp(x[i] + total) * std::sin(x[k] + total);
    y[i] = total;
  })) << "the work is behind a branch";
}

TEST(CpuCode, AKernelWithMuchMathsCallsVectorFunctions) {
  const Array<double> x, y;
  const auto rates = [=](Index i) {
    y[i] = [&]<int... K>(std::integer_sequence<int, K...>) {
      return (std::exp(x[i] * K) + ...);
    }(std::make_integer_sequence<int, 200>());
  };
  const std::string assembly = assembly_of(request_for<Index>(rates, cpu("haswell")));
  EXPECT_THAT(assembly, HasSubstr("<weft.lib.exp.x4>"));
  EXPECT_THAT(assembly, ContainsRegex("vfmadd...pd.*ymm"));
}

TEST(CpuCode, OnlyWhatIsNotReadIsStreamed) {
  const Array<float> x;
  contract::CompileRequest request = triad(cpu("haswell"));
  EXPECT_THAT(assembly_of(request), Not(HasSubstr("movnt")));
  request.specialisation.tuning.stores = contract::Tuning::Stores::streamed;
  EXPECT_THAT(assembly_of(request), testing::AllOf(HasSubstr("vmovntps"), HasSubstr("sfence")));

  const contract::Tuning tuning = request.specialisation.tuning;
  request = request_for<Index>([=](Index i) { x[i] *= 2; }, cpu("haswell"));
  request.specialisation.tuning = tuning;
  EXPECT_THAT(assembly_of(request), Not(HasSubstr("movnt")));
}

} // namespace
} // namespace weft::detail::compiler::test

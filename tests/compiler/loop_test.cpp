// Which loop transformations ordinary kernels get, and which they must not.
#include "requests.hpp"

#include "compiler/pipeline.hpp"

#include <weft/weft.hpp>

#include <gmock/gmock.h>

namespace weft::detail::compiler::test {
namespace {

using contract::AxisOrder;
using contract::CompileRequest;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

bool has(const CompileRequest& request, contract::Remark remark) {
  return (compile(request).loop.remarks & remark) != 0;
}

TEST(Interchange, FollowsIndicesThatAreWorkedOutByHand) {
  float* p = nullptr;
  for (const contract::TargetSpec& target : {cuda(), cpu()}) {
    const auto order_of = [&](const auto& body) {
      return compile(request_for<Index, Index, Index>(body, target)).order;
    };
    const auto m = static_cast<int>(target.subgroup_size);
    EXPECT_EQ(order_of([=](int i, int j, int k) { p[(i * m + j) * m + k] = 1; }),
              (AxisOrder{0, 1, 2}));
    EXPECT_EQ(order_of([=](int i, int j, int k) { p[i + m * (j + m * k)] = 1; }),
              (AxisOrder{2, 1, 0}));
    EXPECT_EQ(order_of([=](int i, int j, int k) { p[i + m * (k + m * j)] = 1; }),
              (AxisOrder{2, 0, 1}));
    EXPECT_EQ(order_of([=](int i, int j, int k) { p[(j + 1) % m + m * (i + m * k)] = 1; }),
              (AxisOrder{1, 2, 0}));
  }
}

TEST(Interchange, CanBeTurnedDownAndThenSaysWhatItCosts) {
  const Array<float, 2> a, b;
  CompileRequest request =
      request_for<Index, Index>([=](Index i, Index j) { a(j, i) = b(j, i); }, cuda());
  EXPECT_EQ(compile(request).loop.remarks, contract::interchanged);
  request.specialisation.tuning.order = contract::Tuning::Order::as_written;
  EXPECT_EQ(compile(request).loop.remarks,
            contract::uncoalesced_reads | contract::uncoalesced_writes);
}

TEST(Tiling, ATransposeReadsAndWritesSixteenBytesAtOnce) {
  const Array<float, 2> a, b;
  CompileRequest request =
      request_for<Index, Index>([=](Index i, Index j) { a(i, j) = b(j, i); }, cuda());
  for (contract::PointerFacts& facts : request.specialisation.pointers) facts.aligned_strides = 1;
  const contract::Binary binary = compile(request);
  EXPECT_THAT(binary.tile, ElementsAre(4, 4, 1));
  EXPECT_THAT(binary.code, ContainsRegex(R"(ld\.global\.nc\.(v4\.b32|v2\.b64))"));
  EXPECT_THAT(binary.code, ContainsRegex(R"(st\.global\.(v4\.b32|v2\.b64))"));
}

template <class Body> CompileRequest tally(const Body& body) {
  CompileRequest request = request_for<Index>(body, cuda());
  request.specialisation.tuning.tally_bits = 8;
  return request;
}

TEST(Tallies, ArePrivateOnlyWhereNoIndexCouldTell) {
  const Array<int> bins, x;
  CompileRequest counting = tally([=](Index i) { atomic_add(bins[x[i]], 1); });
  EXPECT_THAT(compile(counting).code, ContainsRegex(R"((atom|red)[.a-z]*\.shared\.add)"));
  EXPECT_FALSE(has(counting, contract::atomics_in_memory));
  counting.specialisation.pointers[0].alias_class = counting.specialisation.pointers[1].alias_class;
  for (const CompileRequest& request :
       {counting, tally([=](Index i) { x[i] = atomic_add(bins[0], 1); }),
        tally([=](Index i) { atomic_add(bins[0], 1), atomic_max(bins[1], x[i]); }),
        tally([=](Index i) { atomic_add(bins[0], 1), x[i] = atomic_load(bins[1]); }),
        tally([=](Index i) { atomic_add(bins[0], x[i]), release_fence(); })}) {
    EXPECT_FALSE(has(request, contract::private_tallies));
    EXPECT_TRUE(has(request, contract::atomics_in_memory));
  }
}

TEST(Tallies, LanesJoinTheirUpdatesOnlyWhereNoIndexCouldTell) {
  const Array<double> bins;
  const Array<int> x;
  CompileRequest request =
      request_for<Index>([=](Index i) { atomic_add(bins[x[i]], 0.5); }, cuda());
  request.specialisation.tuning.tallies = contract::Tuning::Tallies::in_lanes;
  EXPECT_THAT(compile(request).code, HasSubstr("match.any.sync"));
  request.specialisation.pointers[0].alias_class = request.specialisation.pointers[1].alias_class;
  EXPECT_FALSE(has(request, contract::aggregated_atomics));
}

TEST(InnerLoops, LanesShareARowOfRealsOnlyIfAsked) {
  const Array<float, 2> a;
  const Array<float> y;
  const auto row = [=](Index i) {
    float sum = 0;
    for (Index k = 0; k < a.shape(1); ++k) sum += a(i, k) * a(i, k);
    y[i] = sum;
  };
  CompileRequest request = request_for<Index>(row, cuda());
  request.specialisation.tuning.lanes = contract::Tuning::Lanes::together;
  EXPECT_EQ(compile(request).loop.remarks, contract::uncoalesced_reads | contract::ordered_sum);
  request.specialisation.tuning = {};
  request.specialisation.reassociates = true;
  EXPECT_EQ(compile(request).loop.remarks, contract::shared_rows | contract::reordered_sums);
  EXPECT_EQ(compile(request).sharers, 32U);
}

TEST(InnerLoops, RowsAreStagedOnlyIfEveryByteIsReadAndNoneIsWritten) {
  const Array<float, 2> a;
  const Array<float> y;
  const auto staged = [](const auto& body) {
    CompileRequest request = request_for<Index>(body, cuda());
    request.target.features = contract::features_of("sm_80");
    request.specialisation.tuning.blocking = 2;
    return request;
  };
  const auto summing = [=]<int Step>(std::integral_constant<int, Step>) {
    return [=](Index i) {
      float sum = 0;
      for (Index k = 0; k < a.shape(1) / Step; ++k) sum += a(i, Step * k);
      y[i] = sum;
    };
  };
  CompileRequest request = staged(summing(std::integral_constant<int, 1>{}));
  EXPECT_TRUE(has(request, contract::staged_rows));
  EXPECT_THAT(compile(request).code, HasSubstr("cp.async.cg.shared.global"));
  EXPECT_FALSE(has(staged(summing(std::integral_constant<int, 2>{})), contract::staged_rows));
  CompileRequest older = request;
  older.target.features = contract::features_of("sm_75");
  EXPECT_FALSE(has(older, contract::staged_rows));
  request.specialisation.pointers[0].alias_class = request.specialisation.pointers[1].alias_class;
  EXPECT_FALSE(has(request, contract::staged_rows));
}

TEST(Fragments, BecomeMatrixInstructionsWhereThereAreAny) {
  const Array<float> out;
  const auto square = [=](Item<1> item) {
    LeftFragment<Half> a;
    RightFragment<Half> b;
    a.load_aligned(item.dynamic_local<Half>(), 16);
    b.load_aligned(item.dynamic_local<Half>(), 16);
    Accumulator c;
    c.multiply_add(a, b);
    c.store(out.data(), 16);
  };
  CompileRequest request = request_for<Item<1>>(square, cuda());
  request.specialisation.group_size = {32, 1, 1};
  request.target.features = contract::features_of("sm_90");
  const std::string code = compile(request).code;
  EXPECT_THAT(code, HasSubstr("mma.sync.aligned.m16n8k16"));
  EXPECT_THAT(code, HasSubstr("ldmatrix.sync.aligned.m8n8.x4.trans"));
  EXPECT_THAT(code, Not(ContainsRegex(R"(\.local|shfl)")));
  request.target.features = contract::features_of("sm_75");
  EXPECT_THAT(compile(request).code, Not(HasSubstr("mma")));

  request.target = {"vulkan", "spirv", 32, 256, contract::small_integers | contract::local_views};
  EXPECT_THAT(compile(request).code, Not(HasSubstr("SPV_KHR_cooperative_matrix")));
  request.target.features |= contract::cooperative_matrices;
  EXPECT_THAT(compile(request).code, HasSubstr("SPV_KHR_cooperative_matrix"));
  EXPECT_TRUE(compile(request).needs_full_subgroups);
}

TEST(Panels, AreMultipliedOnlyWhereTheDeviceHasThat) {
  CompileRequest request = request_for<Item<3>>(PanelProduct<Half, float>{}, cuda());
  request.specialisation.group_size = {256, 1, 1};
  request.target.architecture = "sm_90";
  request.target.features = contract::features_of("sm_90");
  EXPECT_THAT(compile(request).code, AllOf(HasSubstr("mma.sync"), Not(HasSubstr("sm_90a"))));
  request.target.features |= contract::panel_products;
  EXPECT_THAT(compile(request).code, AllOf(HasSubstr(".target sm_90a"),
                                           HasSubstr("wgmma.mma_async"), HasSubstr("cp.async.cg")));
}

} // namespace
} // namespace weft::detail::compiler::test

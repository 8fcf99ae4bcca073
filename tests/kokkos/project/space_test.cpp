/// Memory spaces, instances and failures.
#include "support.hpp"

namespace on_kokkos {
namespace {

TEST(Spaces, TheHostAndKernelsShareSharedAndPinnedViews) {
  if (!device_info().shares_pointers) GTEST_SKIP() << "skipped: this device shares no pointers";
  const Kokkos::View<int*, Kokkos::SharedSpace> shared("shared", 5000);
  const Kokkos::View<int*, Kokkos::SharedHostPinnedSpace> pinned("pinned", 5000);
  const Kokkos::View<int*> own("own", 5000);
  for (int i = 0; i < 5000; ++i) shared(i) = i;
  Kokkos::deep_copy(own, shared);
  Kokkos::parallel_for(5000, KOKKOS_LAMBDA(int i) { pinned(i) = own(i) + shared(i)++; });
  Kokkos::fence();
  EXPECT_EQ(pinned(4999), 9998);
  EXPECT_EQ(shared(7), 8);
}

TEST(Spaces, AViewOfViewsAndARawBlock) {
  using Row = Kokkos::View<int*>;
  const Row first("first", 10);
  const Row second("second", 20);
  const Kokkos::View<Row*> rows(Kokkos::view_alloc("rows", Kokkos::WithoutInitializing), 2);
  auto* block = static_cast<int*>(Kokkos::kokkos_malloc(sizeof(int)));
  Kokkos::parallel_for(
      1, KOKKOS_LAMBDA(int) {
        new (&rows(0)) Row(first);
        new (&rows(1)) Row(second);
        *block = 4;
      });
  Kokkos::parallel_for(
      2, KOKKOS_LAMBDA(int row) { rows(row)(9) = *block + int(rows(row).size()); });
  Kokkos::kokkos_free(block);
  int last = 0;
  Kokkos::deep_copy(last, Kokkos::subview(second, 9));
  EXPECT_EQ(last, 24);
}

TEST(Instances, WrapAStreamThatWeftsOwnWorkShares) {
  const weft::Stream stream;
  const Kokkos::Weft space(stream);
  EXPECT_TRUE(space.stream() == stream && space != Kokkos::Weft());
  const weft::Array<int> array(100, 3, stream.device());
  const Kokkos::View<int*, Kokkos::MemoryUnmanaged> view(array.data(), 100);
  Kokkos::parallel_for(Kokkos::RangePolicy(space, 0, 100), KOKKOS_LAMBDA(int i) { view(i) *= i; });
  EXPECT_EQ(array.get(99), 297);

  const auto parts = Kokkos::Experimental::partition_space(space, 1, 1);
  EXPECT_TRUE(parts[0] != parts[1] && parts[0] != space);
}

TEST(Failures, AnAbortOrAHostViewIsAnErrorThatNamesTheKernel) {
  const auto message_of = [](const auto& body) -> std::string {
    try {
      Kokkos::parallel_for("doomed", 9, body);
      Kokkos::fence();
    } catch (const weft::Error& error) {
      return error.what();
    }
    return "";
  };
  const std::string aborted = message_of(KOKKOS_LAMBDA(int i) {
    if (i == 4) Kokkos::abort("negative density");
  });
  EXPECT_NE(aborted.find("doomed"), std::string::npos) << aborted;
  EXPECT_NE(aborted.find("negative density"), std::string::npos) << aborted;

  const Kokkos::View<int*, Kokkos::HostSpace> host("host", 9);
  const std::string strayed = message_of(KOKKOS_LAMBDA(int i) { host(i) = 1; });
  EXPECT_NE(strayed.find("MemoryAccessViolation"), std::string::npos) << strayed;
}

} // namespace
} // namespace on_kokkos

// Runs each block of C++ in the manual, with what it takes for granted, and checks what it did.
#include "../support/files.hpp"

#include <weft/weft.hpp>

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

// NOLINTBEGIN(bugprone-suspicious-include)
namespace {

namespace fs = std::filesystem;
using weft::Array;
using weft::Index;
using weft::test::contents_of;

constexpr Index n = 512;
constexpr Index m = 3;
constexpr Index nx = 6;
constexpr Index ny = 5;
constexpr Index nz = 4;

TEST(Docs, EveryBlockOfCodeIsNamedByATest) {
  std::string tests;
  for (const auto& entry : fs::recursive_directory_iterator(WEFT_TESTS))
    if (entry.path().extension() == ".cpp") tests += contents_of(entry);
  int blocks = 0;
  for (const auto& entry : fs::recursive_directory_iterator(WEFT_DOCS_CODE)) {
    const fs::path language = entry.path().extension();
    if (language != ".cpp" && language != ".cmake" && language != ".make" && language != ".meson")
      continue;
    const std::string name = fs::relative(entry, WEFT_DOCS_CODE);
    EXPECT_NE(tests.find(name), std::string::npos) << "no test uses " << name;
    ++blocks;
  }
  EXPECT_GT(blocks, 10);
}

TEST(Docs, TheTutorialFindsThatTheHotEdgeGivesTheCentreAQuarter) {
#include <tutorial/arrays.cpp>
// Each block builds on the one before.
#include <tutorial/a-kernel.cpp>
// It prints the result too.
#include <tutorial/waiting-as-little-as-possible.cpp>
  EXPECT_NEAR(u.get(side / 2, side / 2), 25, 1e-5);
}

TEST(Docs, Devices) {
  const auto run = [] {
#include <arrays/devices.cpp>
    EXPECT_EQ(d.id(), "cuda:0");
  };
  if (weft::devices().front().id() == "cuda:0")
    run();
  else
    EXPECT_THROW(run(), weft::DeviceUnavailable);
}

TEST(Docs, Arrays) {
  const weft::Device d = weft::default_device();
  const std::vector<int> std_vector{1, 2, 3};
  const Array<float> owner(n, 7.0F);
  float* pointer = owner.data();
#include <arrays/arrays.cpp>
  EXPECT_EQ(y.get(n - 1), 1.5);
  EXPECT_EQ(f.stride(0), 1);
  EXPECT_EQ(w.to_host(), std_vector);
  EXPECT_EQ(b.get(0), 7);
}

TEST(Docs, TheHeap) {
  if (!weft::default_device().info().shares_pointers)
    GTEST_SKIP() << "skipped: this device has other addresses than the host";
#include <streams/the-heap.cpp>
  EXPECT_EQ(v.front(), 3);
  EXPECT_EQ(v.back(), 2);
}

TEST(Docs, NpyFiles) {
  const weft::Device d = weft::default_device();
  const Array<float, 3> u({nz, ny, nx}, 2.0F);
#include <arrays/npy-files.cpp>
  EXPECT_TRUE(fs::remove("u.npy"));
  EXPECT_EQ(v.to_host(), u.to_host());
}

TEST(Docs, Kernels) {
  const weft::Stream stream;
  const double a = 2;
  const Array<double> x(n, 3.0);
  const Array<double> y(n, 1.0);
  const Array<double, 2> u({ny, nx}, 9.0);
  const auto body = [=](auto... index) {
    if constexpr (sizeof...(index) == 2)
      u(index...) += 1;
    else
      y(index...) *= 10;
  };
#include <kernels/kernels.cpp>
  EXPECT_EQ(y.get(0), 70);
  EXPECT_EQ(u.get(0, 0), 0);
  EXPECT_EQ(u.get(1, 1), 1);
}

#include <kernels/members-references-and-globals.cpp>

TEST(Docs, Members) {
  Rod rod{weft::to_device(std::vector<double>{0, 0, 4, 0, 0}), Array<double>(5)};
  rod.step();
  EXPECT_EQ(rod.u.to_host(), (std::vector<double>{0, 1, 2, 1, 0}));
}

TEST(Docs, GroupKernels) {
  const Index blocks = n / 256;
  const Array<float> x(n, 1.0F);
  const Array<float> out(1);
#include <groups/group-kernels.cpp>
  EXPECT_EQ(out.get(0), n);
}

TEST(Docs, Profiling) {
  const Array<float, 2> a({2, 2}, 1.0F);
  Array<float> x(2, 1.0F), y(2);
#include <profiling/a-slow-kernel.cpp>
  EXPECT_EQ(x.get(1), 1 << 20);
  x = Array<float>(n);
#include <profiling/regions.cpp>
  EXPECT_EQ(x.get(0), 1);
}

TEST(Docs, RandomNumbers) {
  const int seed = 1;
  const Array<double> x(n);
#include <algorithms/random-numbers.cpp>
  EXPECT_NEAR(weft::sum(x).get() / n, 0.5, 0.2);
}

TEST(Docs, Constants) {
  const Array<float> filter(m, 2.0F);
  const Array<float> x(n + m, 1.0F);
  const Array<float> y(n);
#include <compiling/what-a-kernel-is-compiled-for.cpp>
  EXPECT_EQ(y.get(n - 1), 2 * m);
}

TEST(Docs, Streams) {
  const weft::Device d = weft::default_device();
  const Array<int> a(n);
  const Array<int> b(n);
  const auto body = [=](Index i) { a[i] = 5; };
  const weft::Event earlier = weft::default_stream().record();
#include <streams/streams.cpp>
  EXPECT_GE(seconds, 0);
  EXPECT_EQ(lanes.size(), 4U);
  EXPECT_EQ(a.get(0), 5);
}

TEST(Docs, NativeCode) {
  const weft::Device d = weft::default_device();
  const weft::Stream s(d);
  const Array<float> a(n);
  const Array<float> x(n);
  const Array<float> y(n);
  void* cuda_stream = s.native_handle();
  float* pointer = y.data();
  int calls = 0;
  const auto call_cublas = [&](void* stream) { calls += stream == s.native_handle() ? 1 : 0; };
  if (d.info().backend != "cuda") GTEST_SKIP() << "skipped: the default device is not CUDA's";
#include <streams/native-code.cpp>
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(mine.native_handle(), native);
}

TEST(Docs, Graphs) {
  const weft::Stream s;
  const Array<double> x(n);
  const weft::Scalar<double> total(0.0, x.device());
  const auto step = [=](Index i) { x[i] += 2; };
#include <streams/graphs.cpp>
  EXPECT_EQ(total.get(), 2 * n);
}

TEST(Docs, Fusion) {
  const Array<float> a(n, 1.0F), b(n, 2.0F), y(n);
  const auto step = [&] {
#include <fusion/fusion.cpp>
  };
  EXPECT_EQ(step().get(), 9 * n);
}

TEST(Docs, InnerLoops) {
  const Array<float, 2> a({m, n}, 2.0F);
  const Array<float> x(n, 3.0F), y(m);
#include <loops/inner-loops.cpp>
  EXPECT_EQ(y.get(m - 1), 6 * n);
}

TEST(Docs, Fragments) {
  const Array<weft::Half, 2> a({32, 48}, weft::Half(2)), b({48, 16}, weft::Half(3));
  const Array<float, 2> c({32, 16});
#include <groups/fragments.cpp>
  EXPECT_EQ(c.to_host(), std::vector<float>(c.size(), 6 * 48));
}

TEST(Docs, AGpuForEachRank) {
#include <clusters/a-gpu-for-each-rank.cpp>
  EXPECT_EQ(u.device().info().backend, weft::devices().front().info().backend);
}

#include <porting/a-ported-class.cpp>

TEST(Docs, APortedClassFindsThatEachWallGivesTheCentreAQuarter) {
  Jacobi jacobi(9);
  for (int sweeps = 0; sweeps < 1000 && jacobi.sweep().get() > 1e-12;) ++sweeps;
  EXPECT_NEAR(jacobi.u.get(4, 4), 0.25, 1e-9);
}

} // namespace
// NOLINTEND(bugprone-suspicious-include)

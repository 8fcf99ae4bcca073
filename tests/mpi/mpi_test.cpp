// Every rank runs every test. With --one-thread, MPI may be called only on the main thread.
// With --nccl, they must get NCCL or RCCL, and pretend to be on nodes of their own to share a GPU.
#include "tests/mpi/ranks.hpp"

#include <cassert>
#include <complex>
#include <future>

namespace weft::mpi::test {
namespace {

using sparse::Method;
using sparse::Preconditioner;

TEST_F(Ranks, PassArraysInStreamOrder) {
  for (const Index count : {0, 5, 300'000}) {
    const Array<int, 2> out({count, 2}, device), in({count, 3}, device);
    for (int round = 0; round < 3; ++round) {
      fill(out, 10 * rank + round);
      comm.send(out.slice(all, 1), next, round / 2);
    }
    comm.receive(in.slice(all, 2), previous, 1);
    Request first = comm.start_receive(in.slice(all, 0), previous);
    comm.receive(in.slice(all, 1), previous);
    first.finish();
    std::vector<int> expected(3 * count);
    for (Index i = 0; i < 3 * count; ++i) expected[i] = 10 * previous + static_cast<int>(i % 3);
    EXPECT_TRUE(in.to_host() == expected);
  }
}

TEST_F(Ranks, StageMemoryThatMpiCannotRead) {
  int staged = 0;
  for (const Device other : devices()) {
    if (comm.passes_device_memory(other)) continue;
    const Array<double> in(1000, other);
    comm.send(Array<double>(1000, rank + 0.5, other), next);
    comm.receive(in, previous);
    EXPECT_EQ(in.to_host(), std::vector(1000, previous + 0.5)) << other.id();
    comm.all_reduce(in, std::plus<>{});
    EXPECT_EQ(in.get(999), size * size / 2.0) << other.id();
    ++staged;
  }
  if (staged == 0) GTEST_SKIP() << "skipped: MPI can read every device's memory";
}

TEST_F(Ranks, ReduceWithAnyOperatorInOrderOfRank) {
  EXPECT_EQ(comm.all_reduce(Scalar<double>(rank + 1, device), std::plus<>{}).get(),
            size * (size + 1) / 2);
  EXPECT_EQ(comm.all_reduce(Scalar<Index>(-3, device), std::plus<>{}).get(), -3 * size);
  EXPECT_TRUE(std::isnan(comm.all_reduce(Scalar<float>(is_last ? NAN : 1, device), Min{}).get()));
  struct Digits {
    int value, scale;
  };
  const Array<Digits> digits(3, {rank + 1, 10}, device);
  comm.all_reduce(digits, [](Digits a, Digits b) {
    return Digits{a.value * b.scale + b.value, a.scale * b.scale};
  });
  EXPECT_EQ(std::to_string(digits.get(2).value), std::string("123456789").substr(0, size));
}

TEST_F(Ranks, QueueWithoutWaitingWhereMpiAllowsThreads) {
  if (!comm.works_in_background()) GTEST_SKIP() << "skipped: MPI has one thread";
  const Csr<double> a(comm, my_rows(Diffusion{12}.matrix()).on(device));
  const sparse::Solver solver(a);
  const Array<double> b(a.local_rows(), 1.0, device), x(a.local_rows(), device);
  const Scalar<int> one(1, device);
  const Stream held(device), free(device);
  std::promise<void> gate;
  held.enqueue([opened = gate.get_future().share()] { opened.wait_for(std::chrono::minutes(1)); });
  const sparse::Solve pending = solver.solve(held, b, x);
  const Scalar<int> first = comm.all_reduce(held, one, std::plus<>{});
  // Its data is ready sooner on some ranks, and it must not overtake.
  const Scalar<int> second =
      comm.all_reduce(rank == 0 ? held : free, Scalar<int>(2, device), std::plus<>{});
  EXPECT_FALSE(pending.done() || first.ready());
  gate.set_value();
  EXPECT_EQ(first.get(), size);
  EXPECT_EQ(second.get(), 2 * size);
  EXPECT_TRUE(pending.wait().converged);
}

/// An element that no word divides.
struct Odd {
  Odd(Index number = 0) { std::memcpy(bytes.data(), &number, bytes.size()); } // NOLINT
  bool operator==(const Odd&) const = default;
  std::array<char, 3> bytes;
};

/// Checks every cell of a field in which each holds its global number.
template <int N, class T = Index>
void expect_filled_ghosts(const Comm& comm, Shape<N> shape, DomainOptions<N> options, Device device,
                          Layout layout = Layout::row_major) {
  const Domain<N> domain(comm, shape, options);
  const Shape<N> local = domain.local_shape();
  const auto is_in = [](const Box<N>& box, const Shape<N>& at) {
    for (int dim = 0; dim < N; ++dim)
      if (at[dim] < box.begin[dim] || at[dim] >= box.end[dim]) return false;
    return true;
  };
  std::vector<T> before, after;
  std::vector<Box<N>> boxes = domain.rim();
  boxes.push_back(domain.core());
  for (Index cell = 0; cell < local.count(); ++cell) {
    Shape<N> at;
    Index number = 0;
    Index outside = 0;
    bool is_in_grid = true;
    for (Index dim = N - 1, rest = cell; dim >= 0; rest /= local[dim--]) {
      at[dim] = rest % local[dim];
      const Index global = at[dim] + domain.origin()[dim];
      is_in_grid = is_in_grid && (options.periodic[dim] || (global >= 0 && global < shape[dim]));
      outside += at[dim] < options.ghosts || at[dim] >= local[dim] - options.ghosts ? 1 : 0;
      number = number * shape[dim] + (global + shape[dim]) % shape[dim];
    }
    before.push_back(static_cast<T>(outside == 0 ? number : -1));
    after.push_back(static_cast<T>(is_in_grid && (outside <= 1 || options.corners) ? number : -1));
    EXPECT_EQ(std::ranges::count_if(boxes, [&](const Box<N>& box) { return is_in(box, at); }),
              outside == 0 ? 1 : 0);
  }
  const Array<T, N> field(local, device, {.layout = layout});
  copy(to_device(before, device).reshaped(local), field);
  domain.start_exchange(field).finish();
  EXPECT_TRUE(field.to_host() == after) << device.id();
  const Scalar<Index> cells(domain.global_box().size(), field.device());
  EXPECT_EQ(comm.all_reduce(cells, std::plus<>{}).get(), shape.count());
}

TEST_F(Ranks, ExchangeHalos) {
  expect_filled_ghosts<1>(comm, 9, {.ghosts = 2, .periodic = {true}}, device);
  expect_filled_ghosts<2>(comm, {7, 9}, {.ghosts = 0}, device);
  expect_filled_ghosts<2>(comm, {7, 9}, {.ranks = {1, 0}}, device);
  for (Index seed = 0; seed < 8; ++seed) {
    auto draw = [count = 16 * seed](Index below) mutable {
      return static_cast<Index>(uniform(count++) * below);
    };
    const Shape<3> shape{4 + draw(5), 4 + draw(5), 2 + draw(5)};
    expect_filled_ghosts<3>(comm, shape,
                            {.ghosts = 1 + draw(2),
                             .periodic = {draw(2) == 0, draw(2) == 0, draw(2) == 0},
                             .corners = seed % 4 != 0},
                            device);
  }
}

TEST_F(Ranks, ExchangeHalosOfAnyTypeAndLayoutOnEachDevice) {
  for (const Device on : devices()) {
    // PoCL cannot compile beside lavapipe.
    if (on.info().kind == DeviceKind::software && on.info().backend == "opencl") continue;
    expect_filled_ghosts<2, Odd>(comm, {9, 5}, {.ghosts = 2, .periodic = {true, true}}, on);
    expect_filled_ghosts<3, float>(comm, {8, 3, 5}, {.periodic = {false, true, true}}, on,
                                   Layout::column_major);
    expect_filled_ghosts<4, std::complex<double>>(comm, {4, 3, 2, 3},
                                                  {.periodic = {true, true, true, true}}, on);
  }
}

TEST_F(Ranks, MultiplyAsOneDoes) {
  const HostMatrix whole = power_law(3000);
  const Csr<double> a(comm, my_rows(whole).on(device));
  EXPECT_EQ(Shape(a.rows(), a.nnz()), Shape(3000, whole.values.size()));
  const std::vector<double> x = rough_vector(3000);
  const Array<double> v = to_device(my_part(a, x), device);
  sparse::multiply(a, v, v);
  sparse::multiply(a, v, v);
  EXPECT_EQ(v.to_host(), my_part(a, whole.times(whole.times(x))));
}

TEST_F(Ranks, SolveAsOneDoes) {
  for (const Method method : methods) {
    const bool is_cg = method == Method::cg || method == Method::pipelined_cg;
    const HostMatrix whole = Diffusion{20, 2, 10, is_cg ? 0 : 0.5}.matrix();
    const Csr<double> a(comm, my_rows(whole).on(device));
    const std::vector<double> expected = rough_vector(400);
    const std::vector<double> b = whole.times(expected);
    for (const Preconditioner preconditioner : preconditioners) {
      const sparse::Options options{method, preconditioner, 1e-10};
      SCOPED_TRACE(label_of(options));
      const Array<double> x(a.local_rows(), device);
      const sparse::Report report =
          sparse::Solver(a, options).solve(to_device(my_part(a, b), device), x).wait();
      EXPECT_TRUE(report.converged);
      for (Index row = a.first_row(); const double value : x.to_host())
        EXPECT_NEAR(value, expected[row++], 1e-6);
      if (preconditioner == Preconditioner::schwarz || method == Method::bicgstab) continue;
      const sparse::Solver alone(whole.on(device), options);
      EXPECT_NEAR(report.iterations,
                  alone.solve(to_device(b, device), Array<double>(400, device)).wait().iterations,
                  2);
    }
  }
}

TEST_F(Ranks, ShareOneCoarseLevel) {
  const auto iterations_at = [&](Index side) {
    const HostMatrix mine = my_rows(Diffusion{side}.matrix());
    const Csr<double> a(comm, std::vector<Index>(mine.offsets.begin(), mine.offsets.end()),
                        std::vector<Index>(mine.columns.begin(), mine.columns.end()), mine.values,
                        device);
    const sparse::Solver solver(
        a, {.preconditioner = Preconditioner::schwarz, .schwarz = {.subdomain_rows = 500}});
    EXPECT_EQ(solver.options().method, Method::cg);
    const Array<double> b = to_device(my_part(a, rough_vector(a.rows())), device);
    const sparse::Report report = solver.solve(b, Array<double>(b.size(), device)).wait();
    EXPECT_TRUE(report.converged);
    return report.iterations;
  };
  const Index small = iterations_at(70);
  EXPECT_LE(iterations_at(280), 1.4 * small);
}

// NOLINTBEGIN(bugprone-suspicious-include)
TEST(Manual, Messages) {
  const Index n = 10;
#include <mpi/messages.cpp>
  EXPECT_EQ(total.get(), n * comm.size());
}

TEST_F(Ranks, RunTheManualsGrid) {
  const Index ny = 8;
  const Index nx = 6;
#include <mpi/grids.cpp>
  EXPECT_EQ(comm.all_reduce(sum(next), std::plus<>{}).get(), 4 * ny * nx);
}

TEST_F(Ranks, RunTheManualsSolve) {
  const sparse::Csr<double> my_rows = Ranks::my_rows(Diffusion{9}.matrix()).on(device);
#include <mpi/matrices.cpp>
  EXPECT_TRUE(r.converged);
}
// NOLINTEND(bugprone-suspicious-include)

TEST_F(Ranks, AllHearOfOneRanksBadArgumentAndGoOn) {
  const std::string culprit = "rank " + std::to_string(size - 1);
  HostMatrix mine = my_rows(Diffusion{10}.matrix());
  const Csr<double> a(comm, mine.on(device));
  if (is_last) mine.columns.back() = static_cast<int>(mine.cols++);
  EXPECT_TRUE(mentions(thrown([&] { Csr<double>(comm, mine.on(device)); }),
                       culprit + ", mpi::Csr was given column 100"));
  EXPECT_TRUE(mentions(thrown([&] { sparse::Solver(a, {.restart = is_last ? 0 : 9}); }), culprit));
  EXPECT_TRUE(mentions(thrown([&] { Domain<1>(comm, 3, {.ghosts = 4, .periodic = {true}}); }),
                       "at least 4"));
  EXPECT_TRUE(
      mentions(thrown([&] { comm.send(Array<int>(1, device), size); }), "ranks are from 0"));

  const sparse::Solver solver(a);
  const Array<double> b(a.local_rows(), 1.0, device), x(a.local_rows(), device);
  EXPECT_TRUE(mentions(thrown([&] { solver.solve(is_last ? Array<double>() : b, x).wait(); }),
                       "0 elements in b"));
  EXPECT_TRUE(solver.solve(b, x).wait().converged);
  if (size == 1) return;
  EXPECT_TRUE(
      mentions(thrown([&] { sparse::Solver(a, {.rtol = 1.0 + rank}); }), "different options"));
  EXPECT_TRUE(mentions(thrown([&] { Domain<1>(comm, 40 + rank); }), "different shapes"));
}

TEST_F(Ranks, HearOfAMessageOfTheWrongLength) {
  for (const Index sent : {3, 5}) {
    const Array<int> in(4, device);
    comm.send(Array<int>(sent, device), next);
    EXPECT_TRUE(
        mentions(thrown([&] { comm.receive(in, previous), in.to_host(); }), "expected 16 bytes"));
  }
  const Domain<1> domain(comm, 40);
  const Array<float> field(domain.local_shape()[0] + (is_last ? 1 : 0), device);
  const std::string error = thrown([&] { domain.start_exchange(field).finish(), field.to_host(); });
  EXPECT_TRUE(mentions(error, is_last            ? "local_shape() is"
                              : rank == size - 2 ? "sent 0"
                                                 : "nothing"));
}

TEST_F(Ranks, HearOfALongMessageWhetherItOrTheReceiveComesFirst) {
  // A reduction returns only when each rank has started what it issued before.
  const auto meet = [&] { comm.all_reduce(Scalar<int>(1, device), std::plus<>{}).get(); };
  for (const Index count : {4, 100'000})
    for (const bool sends_first : {true, false}) {
      const Array<int> out(count + 1, device), in(count, device);
      if (sends_first) comm.send(out, next), meet();
      Request request = comm.start_receive(in, previous);
      if (!sends_first) meet(), comm.send(out, next);
      EXPECT_TRUE(mentions(thrown([&] { request.finish(), in.to_host(); }),
                           "expected " + std::to_string(4 * count) + " bytes"));
    }
}

TEST_F(Ranks, HearOfAVectorOfTheWrongLength) {
  const Csr<double> a(comm, my_rows(Diffusion{100, 1}.matrix()).on(device));
  const Array<double> x(a.local_rows() + (is_last ? 1 : 0), device), y(a.local_rows(), device);
  const std::string error = thrown([&] { multiply(a, x, y), y.to_host(); });
  EXPECT_TRUE(mentions(error, is_last ? "elements in x" : rank == size - 2 ? "sent 0" : "nothing"));
}

TEST_F(Ranks, DoNotWaitForOneWhosePreconditionerThrew) {
  const Csr<double> a(comm, my_rows(Diffusion{20}.matrix()).on(device));
  int calls = 0;
  const sparse::Operator<double> failing{
      a.local_rows(),
      [&](const Stream& stream, const Array<const double>& r, const Array<double>& z) {
        if (is_last && ++calls == 5) throw Error("out of luck");
        copy(stream, r, z);
      },
      device};
  const sparse::Solver solver(a, {}, failing);
  const Array<double> b(a.local_rows(), 1.0, device), x(a.local_rows(), device);
  EXPECT_TRUE(mentions(thrown<Error>([&] { solver.solve(b, x).wait(); }), "out of luck"));
  EXPECT_TRUE(mentions(thrown<RankFailed>([&] { comm.send(b, next); }), "out of luck"));
  forget_failures();
}

TEST_F(Ranks, AreNotGivenTheResultOfAKernelThatFailed) {
  const Scalar<int> value(1, device);
  for_each(1, [=, fails = is_last](Index) {
    assert(!fails);
    *value = 2;
  });
  EXPECT_TRUE(
      mentions(thrown<Error>([&] { comm.all_reduce(value, std::plus<>{}).get(); }), "!fails"));
  forget_failures();
}

TEST_F(Ranks, DoNotWaitForOneThatHasLeft) {
  for (const bool is_collective : {true, false}) {
    const Comm other(MPI_COMM_WORLD);
    if (is_last) continue;
    const Array<int> value(1, device);
    const auto wait = [&] {
      is_collective ? other.all_reduce(value, std::plus<>{}) : other.receive(value, size - 1);
      value.to_host();
    };
    EXPECT_TRUE(
        mentions(thrown<RankFailed>(wait), "rank " + std::to_string(size - 1) + " has dropped"));
  }
}

/// The last rank finalises while the others wait for it, and a send is left to `MPI_Finalize`.
bool finalizes_with_work_under_way() {
  const Comm comm(MPI_COMM_WORLD);
  const Comm other(MPI_COMM_WORLD);
  const int last = comm.size() - 1;
  const Array<int> sent(100'000, 7, comm.local_device()), received(100'000, comm.local_device());
  if (comm.rank() == last) other.send(sent, 0);
  if (comm.rank() == 0) other.receive(received, last);
  const bool has_heard =
      comm.rank() == last ||
      mentions(thrown<RankFailed>([&] { comm.receive(sent, last), sent.to_host(); }),
               "MPI_Finalize");
  MPI_Finalize();
  return has_heard && (comm.rank() != 0 || received.get(99'999) == 7) &&
         mentions(thrown([&] { other.send(sent, 0); }), "after MPI_Finalize");
}

} // namespace
} // namespace weft::mpi::test

int main(int argc, char** argv) {
  using namespace weft::mpi::test;
  compile_each_kernel_once();
  testing::InitGoogleTest(&argc, argv);
  if (!mentions(thrown([] { weft::mpi::Comm{MPI_COMM_WORLD}; }), "before MPI_Init")) return 1;
  const bool has_one_thread = argc > 1 && std::string_view(argv[1]) == "--one-thread";
  int level = 0;
  MPI_Init_thread(&argc, &argv, has_one_thread ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &level);
  wants_nccl = argc > 1 && std::string_view(argv[1]) == "--nccl";
  if (wants_nccl) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    setenv("NCCL_HOSTID", ("node-" + std::to_string(rank)).c_str(), 1);
    setenv("NCCL_SOCKET_IFNAME", "lo", 1);
    setenv("WEFT_MPI_TRANSPORT", "nccl", 1);
  } else {
    std::string& filter = testing::GTEST_FLAG(filter);
    filter += filter.find('-') == std::string::npos ? "-OverNccl.*" : ":OverNccl.*";
  }
  const int status = RUN_ALL_TESTS();
  if (finalizes_with_work_under_way()) return status;
  std::puts("FAILED: MPI_Finalize did not finish the work under way");
  return 1;
}

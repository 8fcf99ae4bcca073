// What changes with the transport. With --nccl, the ranks must get NCCL or RCCL.
#include "tests/mpi/ranks.hpp"

#include <cassert>

namespace weft::mpi::test {
namespace {

/// Has one environment variable set for a scope.
class Setting {
public:
  Setting(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) before_ = old;
    setenv(name, value.c_str(), 1);
  }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

private:
  const char* name_;
  std::optional<std::string> before_;
};

/// These run only with --nccl.
using OverNccl = Ranks;

TEST_F(Ranks, SayWhichTransportTheyUse) {
  if (wants_nccl) EXPECT_EQ(comm.transport(), device.info().backend == "hip" ? "rccl" : "nccl");
  const Device cpu = weft::device("cpu");
  {
    const Setting free("WEFT_MPI_TRANSPORT", "");
    const Comm hybrid(MPI_COMM_WORLD, is_last ? cpu : device);
    EXPECT_EQ(hybrid.transport(), "mpi");
    EXPECT_EQ(hybrid.local_device(), is_last ? cpu : device);
  }
  {
    const Setting one_refuses("WEFT_MPI_TRANSPORT", is_last ? "mpi" : "");
    EXPECT_EQ(Comm(MPI_COMM_WORLD).transport(), "mpi");
  }
  {
    const Setting misspelt("WEFT_MPI_TRANSPORT", is_last ? "NCL" : "");
    EXPECT_TRUE(mentions(thrown([] { Comm{MPI_COMM_WORLD}; }), "takes mpi, nccl or rccl"));
  }
  const Setting demanded("WEFT_MPI_TRANSPORT", "nccl");
  EXPECT_TRUE(mentions(thrown([&] { Comm(MPI_COMM_WORLD, cpu); }),
                       comm.works_in_background() ? "cpu has neither" : "MPI_THREAD_MULTIPLE"));
}

TEST_F(OverNccl, FallBackIfTheyShareAGpuOrCannotJoin) {
  if (size > 1) {
    const Setting same_host("NCCL_HOSTID", "one");
    EXPECT_TRUE(mentions(thrown([] { Comm{MPI_COMM_WORLD}; }), "is also rank 0's GPU"));
  }
  if (comm.transport() != "rccl") return; // Only the mock can be made to fail.
  const Setting free("WEFT_MPI_TRANSPORT", "");
  const Setting failing("MOCK_RCCL_FAILS", "1");
  const Comm other(MPI_COMM_WORLD);
  EXPECT_EQ(other.transport(), "mpi");
  EXPECT_EQ(other.all_reduce(Scalar<int>(1, device), std::plus<>{}).get(), size);
}

template <class T> void expect_extremes(const Comm& comm) {
  using Limits = std::numeric_limits<T>;
  const std::vector<T> pool{
      Limits::lowest(),    Limits::max(),       0, 1, static_cast<T>(-3), 77, Limits::infinity(),
      Limits::quiet_NaN(), Limits::denorm_min()};
  const auto value_at = [&](int rank, int i) {
    return pool[static_cast<std::size_t>(uniform(100 * rank + i) * std::ssize(pool))];
  };
  const auto check = [&](const auto& op) {
    std::vector<T> mine(100), expected(100);
    for (int i = 0; i < 100; ++i) {
      mine[i] = value_at(comm.rank(), i);
      expected[i] = value_at(0, i);
      for (int rank = 1; rank < comm.size(); ++rank)
        expected[i] = op(expected[i], value_at(rank, i));
    }
    const Array<T> values = to_device(mine, comm.local_device());
    comm.all_reduce(values, op);
    for (int i = 0; const T value : values.to_host()) {
      const T wanted = expected[i++];
      EXPECT_TRUE(value == wanted || (std::isnan(value) && std::isnan(wanted)))
          << value << " for " << wanted;
    }
  };
  check(Min{});
  check(Max{});
}

TEST_F(Ranks, FindTheLeastAndGreatestOfEachType) {
  expect_extremes<float>(comm);
  expect_extremes<double>(comm);
  expect_extremes<std::int32_t>(comm);
  expect_extremes<std::uint32_t>(comm);
  expect_extremes<std::int64_t>(comm);
  expect_extremes<std::uint64_t>(comm);
  expect_extremes<std::int16_t>(comm);
}

TEST_F(Ranks, MayEachKeepTheirArraysOnAnyDevice) {
  const Device mine = rank % 2 == 0 ? weft::device("cpu") : device;
  EXPECT_EQ(comm.all_reduce(Scalar<double>(rank + 1, mine), std::plus<>{}).get(),
            size * (size + 1) / 2);
  const Domain<1> ring(comm, Index{3} * size, {.periodic = {true}});
  const Array<int> field(ring.local_shape(), rank, mine);
  ring.start_exchange(field).finish();
  EXPECT_EQ(field.to_host(), (std::vector{previous, rank, rank, rank, next}));
  const Csr<double> a(comm, my_rows(Diffusion{9}.matrix()).on(mine));
  const Array<double> b(a.local_rows(), 1.0, mine), x(a.local_rows(), mine);
  EXPECT_TRUE(sparse::Solver(a).solve(b, x).wait().converged);
}

TEST_F(Ranks, KeepExchangesAndReductionsInOrdersOfTheirOwn) {
  const Domain<1> ring(comm, Index{3} * size, {.periodic = {true}});
  const Array<int> field(ring.local_shape(), rank, device), count(1, 1, device);
  const Stream first(device), second(device);
  Request halo, sum;
  if (is_last) halo = ring.start_exchange(first, field);
  sum = comm.start_all_reduce(second, count, std::plus<>{});
  if (!is_last) halo = ring.start_exchange(first, field);
  halo.finish();
  sum.finish();
  EXPECT_EQ(field.get(0), previous);
  EXPECT_EQ(count.get(0), size);
}

/// Textbook conjugate gradients, with every number on the device.
struct Iteration {
  const Comm& comm;
  const Csr<double>& a;
  Array<double> r;
  Array<double> x{r.size(), a.device()}, p = r.to(a.device()), q{r.size(), a.device()};
  Scalar<double> rr = comm.all_reduce(dot(r, r), std::plus<>{});

  void operator()() const {
    multiply(a, p, q);
    const Scalar<double> pq = comm.all_reduce(dot(p, q), std::plus<>{});
    const Stream& stream = default_stream(a.device());
    for_each(stream, r.size(), [pq, rr = rr, x = x, r = r, p = p, q = q](Index i) {
      x[i] += *rr / *pq * p[i];
      r[i] -= *rr / *pq * q[i];
    });
    const Scalar<double> next = comm.all_reduce(dot(r, r), std::plus<>{});
    for_each(stream, r.size(),
             [next, rr = rr, r = r, p = p](Index i) { p[i] = r[i] + *next / *rr * p[i]; });
    for_each(stream, 1, [next, rr = rr](Index) { *rr = *next; });
  }
};

TEST_F(Ranks, CaptureAnIterationOfConjugateGradientsUnlessMpiCarriesIt) {
  const HostMatrix whole = Diffusion{8}.matrix();
  const Csr<double> a(comm, my_rows(whole).on(device));
  const std::vector<double> expected = rough_vector(whole.rows());
  const std::vector<double> b = my_part(a, whole.times(expected));
  const Iteration plain{comm, a, to_device(b, device)}, recorded{comm, a, to_device(b, device)};
  if (comm.transport() == "mpi" && size > 1) {
    EXPECT_TRUE(mentions(thrown([&] { capture(default_stream(device), recorded); }),
                         "cannot be captured in a graph"));
    return;
  }
  const Graph graph = capture(default_stream(device), recorded);
  EXPECT_EQ(graph.is_native(), device.info().backend == "cuda");
  for (int step = 0; step < 30; ++step) {
    graph.launch();
    plain();
  }
  EXPECT_EQ(recorded.x.to_host(), plain.x.to_host());
  for (Index row = a.first_row(); const double value : recorded.x.to_host())
    EXPECT_NEAR(value, expected[row++], 1e-6);
}

TEST_F(OverNccl, CaptureAnExchangeAndAMaximum) {
  const Domain<1> ring(comm, size, {.periodic = {true}});
  const Array<float> field(ring.local_shape(), static_cast<float>(rank), device), top(1, device);
  const Graph shift = capture(default_stream(device), [&] {
    ring.start_exchange(field).finish();
    for_each(1, [=](Index) { top[0] = field[1] = field[0] + 10; });
    comm.all_reduce(top, Max{});
  });
  for (int step = 0; step < 5; ++step) shift.launch();
  EXPECT_EQ(field.get(1), (rank + 5 * size - 5) % size + 50);
  EXPECT_EQ(top.get(0), size - 1 + 50);
}

TEST_F(OverNccl, HearOfWhatNcclWouldNotCheckAndGoOn) {
  if (size > 1) {
    const Array<int> uneven(is_last ? 3 : 2, device);
    EXPECT_TRUE(mentions(thrown([&] { comm.all_reduce(uneven, std::plus<>{}), uneven.to_host(); }),
                         "8 bytes on one rank, and 12 on another"));
    const Array<int> even(2, device);
    const auto reduce = [&] {
      is_last ? comm.all_reduce(even, Max{}) : comm.all_reduce(even, Min{});
      even.to_host();
    };
    EXPECT_TRUE(mentions(thrown(reduce), "different types or operators"));
    const auto add = [&] { comm.all_reduce(even, std::plus<>{}); };
    const auto record_on_one = [&] {
      if (is_last) capture(default_stream(device), add);
      add(), even.to_host();
    };
    EXPECT_TRUE(mentions(thrown(record_on_one), "Capture on all"));

    const Domain<1> line(comm, 40);
    const auto exchange = [&](const auto& field) {
      return thrown([&] { line.start_exchange(field).finish(), field.to_host(); });
    };
    EXPECT_TRUE(mentions(is_last ? exchange(Array<double>(line.local_shape(), device))
                                 : exchange(Array<float>(line.local_shape(), device)),
                         is_last            ? "expected 8 bytes"
                         : rank == size - 2 ? "which sent 8"
                                            : "nothing"));
  }
  EXPECT_EQ(comm.all_reduce(Scalar<int>(1, device), std::plus<>{}).get(), size);
}

TEST_F(OverNccl, OverlapSolvesThatStartInAnyOrder) {
  const Csr<double> a(comm, my_rows(Diffusion{6}.matrix()).on(device));
  const std::array solvers{sparse::Solver(a), sparse::Solver(a)};
  const Array<double> b(a.local_rows(), 1.0, device);
  for (int round = 0; round < 4; ++round) {
    std::vector<sparse::Solve> solves;
    for (const int number : {0, 1})
      solves.push_back(solvers[(number + round * rank) % 2].solve(Stream(device), b,
                                                                  Array<double>(b.size(), device)));
    for (const sparse::Solve& solve : solves) EXPECT_TRUE(solve.wait().converged);
  }
}

TEST_F(OverNccl, KeepTheirOrderBesideAGraphOnAStreamWithManualOrdering) {
  const Stream stream(device, {.ordering = Ordering::manual});
  const Array<int> plain(1, device), recorded(1, device);
  const Graph graph = capture(stream, [&] {
    fill(stream, recorded, 1000);
    comm.all_reduce(stream, recorded, std::plus<>{});
    // So only some ranks make a driver's graph.
    if (is_last) stream.enqueue([] {});
  });
  MPI_Barrier(MPI_COMM_WORLD);
  for (int round = 0; round < 10; ++round) {
    fill(stream, plain, round);
    Request sum = comm.start_all_reduce(stream, plain, std::plus<>{});
    graph.launch(stream);
    sum.finish();
    stream.synchronize();
    EXPECT_EQ(plain.get(0), round * size);
    EXPECT_EQ(recorded.get(0), 1000 * size);
  }
}

TEST_F(OverNccl, FailEachStreamThatWaitsForAFailedRank) {
  if (size == 1) return;
  const std::array streams{Stream(device), Stream(device)};
  const std::array values{Array<int>(1, device), Array<int>(1, device)};
  for (const int number : {0, 1})
    if (!is_last) comm.all_reduce(streams[number], values[number], std::plus<>{});
  MPI_Barrier(MPI_COMM_WORLD);
  if (is_last) return comm.fail("out of luck");
  for (const int number : {1, 0})
    EXPECT_TRUE(mentions(thrown<RankFailed>([&] { values[number].to_host(); }), "out of luck"));
}

TEST_F(OverNccl, DoNotWaitForOneThatThrewInACapture) {
  const Comm other(MPI_COMM_WORLD);
  const Array<int> value(1, device);
  const auto run = [&] {
    const Graph graph = capture(default_stream(device), [&] {
      other.all_reduce(value, std::plus<>{});
      if (is_last) throw Error("out of luck");
    });
    graph.launch();
    value.to_host();
  };
  EXPECT_TRUE(mentions(thrown<Error>(run), is_last ? "out of luck" : "has dropped"));
  if (!is_last) forget_failures();
}

/// A graph greets nobody, so the others' kernels are already waiting when the last rank gives up.
TEST_F(OverNccl, AreFreedFromAKernelThatWaitsForAFailedRank) {
  enum class Trouble { gives_up, leaves, has_failed_kernel };
  for (const Trouble trouble : {Trouble::gives_up, Trouble::leaves, Trouble::has_failed_kernel}) {
    const Comm other(MPI_COMM_WORLD);
    const Array<int> value(1, 1, device);
    const Graph sum =
        capture(default_stream(device), [&] { other.all_reduce(value, std::plus<>{}); });
    sum.launch();
    EXPECT_EQ(value.get(0), size);
    MPI_Barrier(MPI_COMM_WORLD);
    if (is_last) std::this_thread::sleep_for(std::chrono::milliseconds(200));
    if (is_last && trouble == Trouble::leaves) continue;
    if (is_last && trouble == Trouble::gives_up) other.fail("out of luck");
    if (trouble == Trouble::has_failed_kernel)
      for_each(1, [=, fails = is_last](Index) {
        assert(!fails);
        value[0] = 1;
      });
    EXPECT_TRUE(mentions(thrown<Error>([&] { sum.launch(), value.to_host(); }),
                         trouble == Trouble::gives_up ? "out of luck"
                         : trouble == Trouble::leaves ? "has dropped"
                                                      : "!fails"));
    forget_failures();
  }
}

} // namespace
} // namespace weft::mpi::test

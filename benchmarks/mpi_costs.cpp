// weft-bench-mpi: the costs that the model of scaling in docs/performance.md starts from.
#include "cases/matrices.hpp"

#include <weft/mpi.hpp>

#include <cstdio>

namespace weft::detail::bench {
namespace {

/// Prints the median time of one of the `count` things that `work` does.
template <class Work>
void report(const mpi::Comm& comm, const std::string& name, Index count, const Work& work) {
  std::array<double, 7> samples{};
  for (double& sample : samples) {
    const double start = MPI_Wtime();
    work();
    comm.local_device().synchronize();
    sample = (MPI_Wtime() - start) / count;
  }
  std::ranges::sort(samples);
  if (comm.rank() == 0) std::printf("%-44s%10.1f us\n", name.c_str(), 1e6 * samples[3]);
}

/// Each rank has a cube of its own, so that only the sums pass between them.
void report_iterations(const mpi::Comm& comm, Index side) {
  HostMatrix rows = Diffusion{side, 3}.matrix();
  for (std::int32_t& column : rows.columns) column += comm.rank() * static_cast<int>(rows.rows());
  rows.cols *= comm.size();
  const mpi::Csr<double> a(comm, rows.on(comm.local_device()));
  const Array<double> b = to_device(rough_vector(a.local_rows()), a.device());
  for (const auto method : {sparse::Method::cg, sparse::Method::pipelined_cg}) {
    constexpr Index iterations = 100;
    const sparse::Solver solver(a, {.method = method, .rtol = 0, .max_iterations = iterations});
    report(comm, "iteration of " + to_string(method) + ", " + std::to_string(side) + "^3",
           iterations, [&] { solver.solve(b, Array<double>(b.size(), a.device())).wait(); });
  }
}

void report_exchange(const mpi::Comm& comm, Index side) {
  const mpi::Domain<3> domain(comm, {side * comm.size(), side, side},
                              {.periodic = {true, true, true}, .corners = false});
  const Array<double, 3> field(domain.local_shape(), comm.local_device());
  constexpr Index exchanges = 50;
  report(comm, "exchange of six faces, " + std::to_string(side) + "^3", exchanges, [&] {
    for (Index exchange = 0; exchange < exchanges; ++exchange)
      domain.start_exchange(field).finish();
  });
}

} // namespace
} // namespace weft::detail::bench

int main(int argc, char** argv) try {
  using namespace weft::detail::bench;
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  const weft::mpi::Comm comm(MPI_COMM_WORLD);
  const weft::Device device = comm.local_device();
  if (comm.rank() == 0)
    std::printf("%d ranks on %s, %s\n", comm.size(), device.name().c_str(),
                comm.passes_device_memory(device) ? "passing its memory" : "staging");
  for (const weft::Index side : {37, 100, 216}) {
    report_iterations(comm, side);
    report_exchange(comm, side);
  }
  MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

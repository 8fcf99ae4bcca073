// weft-bench-mpi: what a distributed iteration and an exchange cost.
#include "cases/matrices.hpp"

#include <weft/mpi.hpp>

#include <cstdio>

namespace weft::detail::bench {
namespace {

/// The median time of one of the `count` things that `work` does, in microseconds.
template <class Work> double time_of(const mpi::Comm& comm, Index count, const Work& work) {
  std::array<double, 15> samples{};
  for (double& sample : samples) {
    const double start = MPI_Wtime();
    work();
    comm.local_device().synchronize();
    sample = (MPI_Wtime() - start) / count;
  }
  std::ranges::sort(samples);
  return 1e6 * samples[samples.size() / 2];
}

/// Each rank has a cube of its own, so that only the sums pass between them.
void report_iterations(const mpi::Comm& comm, Index side) {
  HostMatrix rows = Diffusion{side, 3}.matrix();
  const sparse::Csr<double> own = rows.on(comm.local_device());
  for (std::int32_t& column : rows.columns) column += comm.rank() * static_cast<int>(rows.rows());
  rows.cols *= comm.size();
  const mpi::Csr<double> a(comm, rows.on(comm.local_device()));
  const Array<double> b = to_device(rough_vector(a.local_rows()), a.device());
  for (const auto method : {sparse::Method::cg, sparse::Method::pipelined_cg}) {
    constexpr Index iterations = 100;
    const auto iteration_of = [&](const auto& matrix) {
      const sparse::Solver solver(matrix,
                                  {.method = method, .rtol = 0, .max_iterations = iterations});
      return time_of(comm, iterations,
                     [&] { solver.solve(b, Array<double>(b.size(), a.device())).wait(); });
    };
    const double plain = iteration_of(own);
    const double distributed = iteration_of(a);
    const std::string name =
        "iteration of " + to_string(method) + ", " + std::to_string(side) + "^3";
    if (comm.rank() == 0)
      std::printf("%-44s%10.1f us, %.2f times the plain solver's\n", name.c_str(), distributed,
                  distributed / plain);
  }
}

void report_exchange(const mpi::Comm& comm, Index side) {
  const mpi::Domain<3> domain(comm, {side * comm.size(), side, side},
                              {.periodic = {true, true, true}, .corners = false});
  const Array<double, 3> field(domain.local_shape(), comm.local_device());
  constexpr Index exchanges = 50;
  const auto exchange_often = [&] {
    for (Index exchange = 0; exchange < exchanges; ++exchange)
      domain.start_exchange(field).finish();
  };
  const std::string name = "exchange of six faces, " + std::to_string(side) + "^3";
  const double time = time_of(comm, exchanges, exchange_often);
  if (comm.rank() == 0) std::printf("%-44s%10.1f us\n", name.c_str(), time);
  if (comm.transport() == "mpi" && comm.size() > 1) return;
  const Graph graph = capture(default_stream(field.device()), exchange_often);
  const double in_graph = time_of(comm, exchanges, [&] { graph.launch(); });
  if (comm.rank() == 0) std::printf("%-44s%10.1f us\n", "  in a graph", in_graph);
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
    std::printf("%d ranks on %s, through %s\n", comm.size(), device.name().c_str(),
                std::string(comm.transport()).c_str());
  for (const weft::Index side : {37, 100, 216}) {
    report_iterations(comm, side);
    report_exchange(comm, side);
  }
  MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

#include "benchmarks/harness/process_state.hpp"
#include "benchmarks/harness/race.hpp"
#include "benchmarks/peers/sparse_peer.hpp"
#include "cases.hpp"
#include "matrices.hpp"
#include "tools/weft/support/installation.hpp"
#include "tools/weft/support/process.hpp"

#include <weft/sparse/matrix_market.hpp>
#include <weft/sparse/solver.hpp>

#include <malloc.h>

#include <fstream>
#include <sstream>

namespace weft::detail::bench {
namespace {

using sparse::Method;
using sparse::Preconditioner;

constexpr double rtol = 1e-8;

/// A matrix and two vectors, on the host and on the device.
struct System {
  System(HostMatrix matrix, Device device)
      : host(std::move(matrix)), host_b(rough_vector(host.rows())), a(host.on(device)),
        b(to_device(host_b, device)), x(a.rows(), device) {}

  SparseSystem for_peer() const {
    return {static_cast<std::int32_t>(a.rows()),
            static_cast<std::int32_t>(a.nnz()),
            a.offsets().data(),
            a.columns().data(),
            a.values().data(),
            b.data(),
            x.data(),
            rtol};
  }

  sparse::Report solve(const sparse::Solver<double>& solver) const {
    weft::fill(x, 0);
    return solver.solve(b, x).wait();
  }

  std::string check_solution() const { return check_residual(host.residual(host_b, x.to_host())); }

  /// A peer stops on its own estimate, which may be a little low.
  static std::string check_residual(double residual) {
    return residual <= 1.5 * rtol ? ""
                                  : "the residual is " + std::to_string(residual / rtol) + " rtol";
  }

  HostMatrix host;
  std::vector<double> host_b;
  sparse::Csr<double> a;
  Array<double> b, x;
};

void race_product(const Session& session, const std::string& name, HostMatrix matrix) {
  const System system(std::move(matrix), session.device);
  SparseSystem peer = system.for_peer();
  const std::vector<double> expected = system.host.times(system.host_b);
  run_race(session,
           {.name = name,
            .elements = system.a.rows(),
            .bytes_moved = 12.0 * system.a.nnz() + 20.0 * system.a.rows(),
            .reset = [&] { weft::fill(system.x, 0.5); },
            .weft = [&](Index) { sparse::multiply(system.a, system.b, system.x); },
            .check = [&] { return system.x.to_host() == expected ? "" : "the product differs"; },
            .rivals = {{"cuSPARSE", "product", {{.a = &peer}}, at_least(0.95)}}});
}

void race_cg(const Session& session, const std::string& name, Index side, double speed) {
  const System system(Diffusion{side, 3}.matrix(), session.device);
  SparseSystem peer = system.for_peer();
  const sparse::Solver solver(system.a, {.method = Method::cg, .rtol = rtol});
  run_race(session, {.name = name,
                     .elements = system.a.rows(),
                     .waits_after_each_call = true,
                     .reset = [&] { weft::fill(system.x, 0); },
                     .weft = [&](Index) { system.solve(solver); },
                     .check = [&] { return system.check_solution(); },
                     .rivals = {{"cuBLAS", "cg", {{.a = &peer}}, at_most(1 / speed)},
                                {"tuned", "tuned-cg", {{.a = &peer}}}}});
}

/// Times of setting a solver up and solving once, and of the solve alone.
struct Timings {
  void take(const System& system, const sparse::Options& options) {
    if (whole.samples.empty()) {
      // So that no sample holds a compilation.
      sparse::Options brief = options;
      brief.max_iterations = 100;
      const sparse::Solver solver(system.a, brief);
      for (Index done = 0; done < brief.max_iterations;)
        done += system.solve(solver).iterations + 1;
    }
    wait_for_other_threads_to_sleep();
    whole.samples.push_back(seconds_for([&] {
      const sparse::Solver solver(system.a, options);
      solve.samples.push_back(seconds_for([&] { iterations = system.solve(solver).iterations; }));
    }));
    failure += system.check_solution();
  }

  Measurement whole, solve;
  Index iterations = 0;
  std::string failure;
};

/// Solves are long, and so is each sample.
int rounds_of(const Session& session) { return std::min(session.settings.repetitions, 5); }

std::string iterations_note(Index ours, Index theirs) {
  return std::to_string(ours) + " iterations against " + std::to_string(theirs);
}

void race_jacobi(const Session& session, const std::string& name, const Diffusion& problem) {
  const System system(problem.matrix(), session.device);
  Timings ours, theirs;
  for (int round = 0; round < rounds_of(session); ++round) {
    ours.take(system, {Method::cg, Preconditioner::schwarz, rtol});
    theirs.take(system, {Method::cg, Preconditioner::jacobi, rtol});
  }
  session.report->add({.name = name,
                       .elements = system.a.rows(),
                       .weft = ours.whole,
                       .peer_name = "Jacobi",
                       .peer = theirs.whole,
                       .target = at_most(1),
                       .note = iterations_note(ours.iterations, theirs.iterations),
                       .failure = ours.failure + theirs.failure});
  session.report->add(
      {.name = name + "/solve", .weft = ours.solve, .peer_name = "Jacobi", .peer = theirs.solve});
}

void save_for_petsc(const System& system, const std::string& path) {
  std::ofstream file(path, std::ios::binary);
  const auto put = [&](const auto& list) {
    file.write(reinterpret_cast<const char*>(list.data()), std::span(list).size_bytes());
  };
  put(std::array{system.for_peer().rows, system.for_peer().entries});
  put(system.host.offsets);
  put(system.host.columns);
  put(system.host.values);
  put(system.host_b);
}

void race_petsc(const Session& session, const std::string& name, const Diffusion& problem,
                const sparse::Options& options) {
  const System system(problem.matrix(), session.device);
  const auto program = tool::Installation::current().libraries() / "weft-bench/petsc";
  const tool::TemporaryFolder folder;
  const std::string file = folder.path() / "system";
  save_for_petsc(system, file);
  const bool is_cg = options.method == Method::cg;
  const tool::Command command{
      {"mpirun", "--allow-run-as-root", "--use-hwthread-cpus", "--mca", "btl", "self,vader", "-n",
       std::to_string(session.device.info().compute_units), program, file, "-ksp_type",
       is_cg ? "cg" : "gmres", "-pc_type", is_cg ? "jacobi" : "asm", "-ksp_norm_type",
       "unpreconditioned", "-ksp_rtol", "1e-8"},
      // PETSc loads OpenMP, which would bind every rank to one core, as the other peer has asked.
      {{"OPENBLAS_NUM_THREADS", "1"}, {"OMP_NUM_THREADS", "1"}, {"OMP_PROC_BIND", "false"}}};

  Figure figure{
      .name = name, .elements = system.a.rows(), .peer_name = "PETSc", .target = at_most(1)};
  Timings ours;
  for (int round = 0; round < rounds_of(session); ++round) {
    ours.take(system, options);
    if (!exists(program)) continue;
    wait_for_other_threads_to_sleep();
    const tool::Outcome outcome = tool::capture(command);
    double seconds = 0;
    double residual = 0;
    Index iterations = 0;
    if (!(std::istringstream(outcome.out) >> seconds >> iterations >> residual))
      throw std::runtime_error("PETSc " + outcome.describe() + ": " + outcome.err);
    (figure.peer ? *figure.peer : figure.peer.emplace()).samples.push_back(seconds);
    figure.note = iterations_note(ours.iterations, iterations);
    figure.failure += System::check_residual(residual);
  }
  figure.weft = ours.whole;
  figure.failure += ours.failure;
  session.report->add(figure);
}

/// How far `work` raises the resident memory, or zero if Linux will not say.
template <class Work> double peak_bytes_of(const Work& work) {
  weft::device("cpu").release_memory();
  malloc_trim(0);
  if (!(std::ofstream("/proc/self/clear_refs") << "5" << std::flush)) return work(), 0;
  const auto before = static_cast<double>(resident_bytes());
  work();
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kibibytes = 0;
  return status >> kibibytes ? std::max(1024 * kibibytes - before, 1.0) : 0;
}

/// What a job costs for each entry of its matrix.
struct Costs {
  template <class Work> Costs(const Session& session, Index entries, const Work& work) {
    work();
    for (int round = 0; round < rounds_of(session); ++round)
      bytes.samples.push_back(
          peak_bytes_of([&] { seconds.samples.push_back(seconds_for(work) / entries); }) / entries);
  }

  Measurement seconds, bytes;
};

void report_growth(const Session& session, const std::string& name, const Costs& small,
                   const Costs& large) {
  session.report->add({.name = name + "/growth",
                       .weft = large.seconds,
                       .peer_name = "tenth",
                       .peer = small.seconds,
                       .target = at_most(1.3)});
  if (small.bytes.median() > 0)
    session.report->add({.name = name + "/growth/bytes",
                         .peer_name = "tenth",
                         .target = at_most(1.3),
                         .summary = large.bytes.median() / small.bytes.median()});
}

Costs measure_reader(const Session& session, const std::string& name, const Diffusion& problem) {
  const tool::TemporaryFolder folder;
  const std::string file = folder.path() / "matrix.mtx";
  const HostMatrix host = problem.matrix();
  sparse::write_matrix_market(file, host.on(session.device));
  const Index entries = std::ssize(host.values);
  const Costs costs(session, entries,
                    [&] { sparse::read_matrix_market<double>(file, session.device); });
  if (name.empty()) return costs;

  Measurement time{.bytes_moved = static_cast<double>(std::filesystem::file_size(file))};
  for (const double each : costs.seconds.samples) time.samples.push_back(each * entries);
  const auto read = sparse::read_matrix_market<double>(file, session.device);
  const bool is_same =
      read.values().to_host() == host.values && read.columns().to_host() == host.columns;
  session.report->add({.name = name,
                       .elements = host.rows(),
                       .weft = time,
                       .target = at_most(time.bytes_moved / 200e6),
                       .failure = is_same ? "" : "the matrix differs"});
  if (costs.bytes.median() > 0)
    session.report->add({.name = name + "/memory",
                         .peer_name = "matrix",
                         .target = at_most(3),
                         .summary = costs.bytes.median() / (12 + 4.0 * host.rows() / entries)});
  return costs;
}

Costs measure_solver(const Session& session, const Diffusion& problem) {
  const System system(problem.matrix(), session.device);
  const Costs costs(session, system.a.nnz(), [&] {
    system.solve(sparse::Solver(system.a, {Method::cg, Preconditioner::schwarz, rtol}));
  });
  if (const std::string wrong = system.check_solution(); !wrong.empty())
    throw std::runtime_error(wrong);
  return costs;
}

} // namespace

void sparse_cases(const Session& session) {
  const auto size = [&](Index full) { return session.settings.quick ? full / 16 : full; };
  const auto add = [&](const char* name, const auto& measure) {
    session.run_case(std::string("sparse/") + name, measure);
  };
  using Name = const std::string&;
  FamilyPeer peer(session, "sparse");
  if (session.on_cuda()) {
    add("product/poisson",
        [&](Name name) { race_product(peer.session(), name, Diffusion{size(216), 3}.matrix()); });
    add("product/power-law",
        [&](Name name) { race_product(peer.session(), name, power_law(size(4'000'000))); });
    add("cg/small", [&](Name name) { race_cg(peer.session(), name, 37, 2); });
    add("cg/large", [&](Name name) { race_cg(peer.session(), name, size(216), 1.1); });
  }
  add("schwarz", [&](Name name) {
    race_jacobi(session, name, {size(session.on_gpu() ? 1024 : 384), 2, 1e6});
  });
  if (!session.on_cpu()) return;

  const sparse::Options cg{Method::cg, Preconditioner::jacobi, rtol};
  const sparse::Options gmres{Method::gmres, Preconditioner::schwarz, rtol};
  add("petsc/cg", [&](Name name) { race_petsc(session, name, {size(100), 3}, cg); });
  add("petsc/gmres/3d",
      [&](Name name) { race_petsc(session, name, {size(100), 3, 1, 0.1}, gmres); });
  add("petsc/gmres/2d",
      [&](Name name) { race_petsc(session, name, {size(500), 2, 1, 0.1}, gmres); });
  add("read", [&](Name name) {
    report_growth(session, name, measure_reader(session, "", {size(400), 2, 1e6}),
                  measure_reader(session, name, {size(1265), 2, 1e6}));
  });
  add("read/short", [&](Name name) { measure_reader(session, name, {size(1000)}); });
  add("solve", [&](Name name) {
    report_growth(session, name, measure_solver(session, {size(500)}),
                  measure_solver(session, {size(1581)}));
  });
}

} // namespace weft::detail::bench

// weft-bench: times Weft and its peers in one run, and checks every result.
#include "cases/cases.hpp"

#include <weft/detail/fusion_pause.hpp>

#include <CLI/CLI.hpp>

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>

namespace weft::detail::bench {
namespace {

/// The inputs and CUB's offsets are 32-bit.
constexpr Index most_elements = (Index{1} << 31) - 1;

/// Zero and empty leave the choice to the benchmark.
struct Options {
  std::string device;
  std::string peer;
  std::vector<std::string> filters;
  Index large = 0;
  Index cached = 0;
  int repetitions = 0;
  bool quick = false;
  bool json = false;
  bool first_launch = false;
  std::string profiled_task;
  Index checked_size = 0;
};

void describe_options(CLI::App& app, Options& options) {
  const auto sizes = CLI::Range(Index{1}, most_elements).description("");
  app.add_option("--device", options.device, "One that weft devices lists; by default the best")
      ->type_name("ID");
  app.add_option("--filter", options.filters, "Run the cases whose names hold any of these")
      ->delimiter(',')
      ->type_name("TEXT,");
  app.add_flag("--quick", options.quick, "Small sizes and few samples: a check, not a measurement");
  app.add_option("--elements", options.large,
                 "The size of the large cases; by default 2^27 on a GPU, and 2^26 or more on a CPU")
      ->check(sizes)
      ->type_name("N");
  app.add_option("--cached-elements", options.cached,
                 "The size of the cached cases; by default, on a CPU only, half its L2 caches")
      ->check(sizes)
      ->type_name("N");
  app.add_option("--repetitions", options.repetitions, "Samples for each median; by default 9")
      ->check(CLI::Range(1, 10'000).description(""))
      ->type_name("N");
  app.add_option("--peer", options.peer, "A peer's module to use instead of those built with this")
      ->check(CLI::Validator(CLI::ExistingFile).description(""))
      ->type_name("FILE");
  app.add_flag("--json", options.json, "Print JSON, with every sample");
  app.add_flag(first_launch_option, options.first_launch)->group("");
  app.add_option(profiled_work_option, options.profiled_task)->group("");
  app.add_option(checked_work_option, options.checked_size)->group("");
  app.footer(R"(Cases:
  KERNEL/TYPE/SIZE   copy, mul, add, triad, dot, twice, sum or heat; float or double;
                     large or cached
  suite/NAME         fir, convolution, stencil-3d, transpose, n-body, black-scholes, csr,
                     softmax, monte-carlo or lattice; mean gives the geometric mean
                     and the median of those that ran
  loops/KIND/NAME    order, transpose, tally, rows/ordered, rows/reassociated, product or
                     stencil, each written in three ways
  groups/transpose, groups/n-body, groups/tree-sum, groups/matmul
  algo/NAME/SIZE     sum, minimum, argmin, dot, norm, count-if, any-of, scan/int, scan/float,
                     copy-if, unique, histogram, transform or reverse; 2^16, 2^20 or large
  algo/matmul, algo/matmul/NAME   blas; on cuda also half, half/blas, bfloat16, stack,
                     column or row
  sort/KEYS/SIZE     uint32, uint64, float, double, pairs or compared
  streams/ordering, streams/ordering/crowded, streams/allocate, streams/graph, streams/pipeline
  sparse/product/poisson, sparse/product/power-law, sparse/cg/small, sparse/cg/large   on cuda
  sparse/petsc/cg, sparse/petsc/gmres, sparse/read, sparse/solve                       on cpu
  sparse/schwarz
  backend/KERNEL     on a card that an earlier back end also sees, against that one
  fusion/chain/NAME/SIZE   kept, expression or pointers; large or 2^14
  fusion/cg/NAME     host-scalars, helpers or grid
  fusion/replay/NAME       swap, counter or leapfrog, on cuda
  fusion/softmax/COLUMNS, fusion/none/queued, fusion/none/waited
  launch/queued, launch/waited, launch/this, launch/memory
  start/first-launch, start/cached-launch, start/build, start/build/200-kernels
  start/build/embedding-O0, start/build/embedding-O2
  compile/NAME       longest-launch, ten-launches, settled-launch, first-step or first-sort
  profile/overhead, profile/memory
  check/SIZE
  app/melt/ATOMS, app/melt/reassociated/ATOMS on cpu, app/flow/NAME
  python/NAME        triad, heat, fir, maths, gather, transpose, launch or import

A case races all of its peers, and its ratio is against the strongest.
The OpenMP peers are built for one processor. On another, build them again, or just one:
  g++ -O3 -march=native -fopenmp -fPIC -shared benchmarks/peers/openmp.cpp -o openmp.so
  weft-bench --device cpu --peer openmp.so

Exit status: 0 if every result is right, even if a target is missed; 1 if not; 2 for wrong usage.)");
}

Index default_large_size(const DeviceInfo& info, bool quick) {
  if (quick) return Index{1} << 22;
  constexpr std::size_t largest = std::size_t{1} << 27;
  // On a CPU each array of floats should be four times the last cache.
  const std::size_t wanted = info.kind != DeviceKind::gpu
                                 ? std::clamp(std::bit_ceil(info.cache_bytes), largest / 2, largest)
                                 : largest;
  const std::size_t fits =
      std::bit_floor(std::min(info.memory_bytes / 6, info.max_allocation) / sizeof(double));
  return static_cast<Index>(std::min(wanted, fits));
}

/// Three arrays of doubles that fill at most half of each thread's second-level cache.
Index default_cached_size(const DeviceInfo& info) {
  const auto cache = static_cast<std::size_t>(std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 1L << 18));
  return info.compute_units * static_cast<Index>(std::bit_floor(cache / 2 / (3 * sizeof(double))));
}

Settings settings_for(const Options& options, const DeviceInfo& info) {
  Settings settings{.filters = options.filters,
                    .repetitions = options.quick ? 3 : 9,
                    .sample_seconds = options.quick ? 0.001 : 0.010,
                    .quick = options.quick};
  if (options.repetitions != 0) settings.repetitions = options.repetitions;
  if (options.cached != 0 || info.kind == DeviceKind::cpu)
    settings.sizes.push_back(
        {"cached", options.cached != 0 ? options.cached : default_cached_size(info)});
  settings.sizes.push_back(
      {"large", options.large != 0 ? options.large : default_large_size(info, options.quick)});
  return settings;
}

std::vector<Peer> peers_for(const Options& options, Device device) {
  if (options.peer.empty()) return load_peers("", device);
  try {
    return {Peer(options.peer, device)};
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("cannot use the peer " + options.peer + ": " + error.what());
  }
}

int run(const Options& options) {
  const Device device = options.device.empty() ? default_device() : weft::device(options.device);
  if (options.first_launch) {
    time_first_launch(device);
    return 0;
  }
  if (options.checked_size > 0) {
    checked_work(device, options.checked_size);
    return 0;
  }
  if (!options.profiled_task.empty()) {
    profiled_work(device, options.profiled_task);
    return 0;
  }

  const std::vector<Peer> peers = peers_for(options, device);
  Report report(options.json ? Report::Format::json : Report::Format::table, device,
                describe(peers));
  const Session session{settings_for(options, device.info()), device, peers, &report};
  for (const auto& [run_cases, may_fuse] : families) {
    std::optional<FusionPause> pause;
    if (!may_fuse) pause.emplace();
    run_cases(session);
  }
  if (report.empty()) {
    std::fputs("weft-bench: no case's name holds the text of --filter. --help lists them.\n",
               stderr);
    return 2;
  }
  report.finish();
  return report.count(Verdict::failed) == 0 ? 0 : 1;
}

} // namespace
} // namespace weft::detail::bench

int main(int argc, char** argv) {
  // The cases time the code that a long run ends up with, and cannot each wait for it to be earned.
  setenv("WEFT_ADAPT", "eager", 0);
  // The peers bring CUDA's runtime, but take their turns only once Weft has been waited for.
  setenv("WEFT_EXCLUSIVE", "1", 0);
  weft::detail::bench::Options options;
  CLI::App app("Times Weft and its peers in turns, and checks every result.", "weft-bench");
  try {
    describe_options(app, options);
    app.parse(argc, argv);
    return run(options);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "weft-bench: %s\n", error.what());
    return 1;
  }
}

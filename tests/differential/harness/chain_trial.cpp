#include "chain_script.hpp"
#include "memory.hpp"
#include "trial.hpp"

#include <weft/error.hpp>
#include <weft/graph.hpp>

#include <future>

namespace differential {
namespace {

constexpr int scripts_in_a_case = 10;

/// Waits for all, and expects the script's failure if it has one.
void finish(const ChainScript& script) {
  bool has_failed = false;
  for (bool is_done = false; !is_done;) {
    try {
      weft::synchronize();
      is_done = true;
    } catch (const weft::KernelError& error) {
      if (std::string_view(error.what()).find(ChainScript::failure_name) == std::string_view::npos)
        throw;
      has_failed = true;
    }
  }
  if (has_failed != script.fails()) throw Disagreement("a failure was lost, or made up");
}

void run_directly(const ChainScript& script, std::span<const weft::Stream> streams) {
  ChainScript::Run run{streams, true};
  script.queue(run);
  if (script.fails()) finish(script);
  script.compare(run);
}

void run_as_graph(const ChainScript& script, std::span<const weft::Stream> streams) {
  ChainScript::Run run{streams, false};
  const weft::Graph graph = weft::capture(streams[0], [&] { script.queue(run); });
  graph.launch(streams[0]);
  graph.launch(streams[0]);
  finish(script);
  script.compare(run);
}

/// Each has arrays of its own, but their launches meet on the streams.
void run_on_two_threads(const ChainScript& script, std::span<const weft::Stream> streams) {
  auto other = std::async(std::launch::async, run_directly, std::cref(script), streams);
  run_directly(script, streams);
  other.get();
}

/// Behind a host function, so that all is submitted by another thread.
void run_deferred(const ChainScript& script, std::span<const weft::Stream> streams) {
  delay(streams[0]);
  run_directly(script, streams);
}

} // namespace

void try_chains(const Case& tried, Progress& progress) {
  const std::array<weft::Stream, ChainScript::streams> streams{weft::default_stream(),
                                                               weft::Stream(), weft::Stream()};
  Dice dice(tried.seed);
  for (int number = 0; number < scripts_in_a_case && progress.advance(); ++number) {
    const ChainScript script(tried.stages, tried.seed * scripts_in_a_case + number);
    // The first run compiles the parts, so only later ones are fused.
    const std::array last_runs{run_directly, run_as_graph, run_as_graph, run_deferred,
                               script.fails() ? run_directly : run_on_two_threads};
    // By the fourth, launches and chains come from their memos.
    std::vector runs(dice.one_in(3) ? 4 : 2, &run_directly);
    runs.push_back(last_runs.at(dice.below(last_runs.size())));
    for (int round = 0; const auto run : runs) {
      progress.doing = "script " + std::to_string(number) + ", run " + std::to_string(++round) +
                       ": " + script.text();
      run(script, streams);
    }
    ++progress.comparisons;
  }
}

} // namespace differential

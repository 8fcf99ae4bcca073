#include "layout.hpp"
#include "trial.hpp"

#include <weft/graph.hpp>

#include <chrono>
#include <iostream>
#include <thread>

namespace differential {
namespace {

/// Under `WEFT_ADAPT=each`, these launches reach every candidate of the autotuner. The log shows
/// if they do not, since the last of them then compiles one.
constexpr int launches_for_each_variant = 16;
/// Otherwise a small kernel is hot after these, and a large one is tuned after those.
constexpr int launches_until_hot = 66;
constexpr int launches_until_tuned = 48;

bool variants_are_forced() {
  const char* setting = std::getenv("WEFT_ADAPT");
  return setting != nullptr && std::string_view(setting) == "each";
}

class KernelTrial {
public:
  KernelTrial(const Case& tried, Progress& progress)
      : kernel_(*tried.kernel), progress_(progress), dice_(tried.seed),
        stream_(dice_.one_in(2) ? weft::default_stream() : weft::Stream()) {}

  void run() {
    const bool odd_first = dice_.one_in(2);
    values_.change_all(dice_);
    if (kernel_.form == Form::shifted_loop)
      values_.captures.origin = dice_.among({-7, 3, (Index{1} << 31) - 40, Index{1} << 40});

    if (!progress_.advance()) return;
    layout_ = lay_out(kernel_, draws_large() ? whole_tiles : 600, odd_first, dice_);
    check("at first", 1);

    if (!progress_.advance()) return;
    const bool forced = variants_are_forced();
    const bool is_large = draws_large();
    layout_ = lay_out(kernel_, is_large ? whole_tiles : dice_.among({100, 700, 1500, 3000}),
                      !odd_first, dice_);
    check("until hot", forced ? launches_for_each_variant : launches_until_hot);

    if (!progress_.advance()) return;
    const Values hot = values_;
    for (Index part = 0; part < Values::parts && !is_large; ++part) {
      values_ = hot;
      values_.change(part, dice_);
      check("after one value has changed", 1);
    }
    values_.change_all(dice_);
    check("after all have changed", 1);
    values_ = hot;
    check("after they have changed back", 1);

    if (!progress_.advance()) return;
    if (!kernel_.is_reduction) check_in_graph();

    if (forced || kernel_.has_groups() || !progress_.advance()) return;
    if (!kernel_.has_loops && !dice_.one_in(4)) return; // It takes large arrays.
    layout_ = lay_out(kernel_, kernel_.has_loops ? 9000 : 1 << 21, dice_.one_in(3), dice_);
    check("while tuned", launches_until_tuned);
  }

private:
  /// The host is slow to run loops.
  bool draws_large() {
    return !kernel_.has_groups() && dice_.below(6) < (kernel_.has_loops ? 1 : 4);
  }

  Call prepare() {
    layout_.memory.reset_host();
    return {kernel_, layout_.domain, layout_.views, values_};
  }

  void begin_launch(const char* when, int launch, const Call& call) {
    progress_.doing = when + (", launch " + std::to_string(launch)) + "; " + call.describe();
    layout_.memory.reset_device();
  }

  void compare() {
    layout_.memory.compare();
    ++progress_.comparisons;
  }

  void check(const char* when, int launches) {
    const Call call = prepare();
    const u64 wanted = call.run_on_host();
    for (int launch = 1; launch <= launches; ++launch) {
      begin_launch(when, launch, call);
      if (launch == launches) delay(stream_);
      const bool is_marked = launch == launches_for_each_variant && variants_are_forced();
      if (is_marked) std::cout << "mark last\n" << std::flush;
      if (const u64 got = call.launch(stream_); got != wanted)
        throw Disagreement("the result is " + std::to_string(got) + ", not " +
                           std::to_string(wanted));
      if (is_marked) std::cout << "mark done\n" << std::flush;
      compare();
    }
  }

  /// On CUDA, a kernel that follows another in a graph has a variant of its own.
  void check_in_graph() {
    const Call call = prepare();
    const weft::Graph graph = weft::capture(stream_, [&] {
      call.launch(stream_);
      call.launch(stream_);
    });
    call.run_on_host();
    call.run_on_host();
    for (int launch = 1; launch <= 2; ++launch) {
      begin_launch("in a graph", launch, call);
      graph.launch(stream_);
      compare();
    }
  }

  const Kernel& kernel_;
  Progress& progress_;
  Dice dice_;
  weft::Stream stream_;
  Values values_;
  Layout layout_;
};

} // namespace

void try_kernel(const Case& tried, Progress& progress) { KernelTrial(tried, progress).run(); }

void delay(const weft::Stream& stream) {
  stream.enqueue([] { std::this_thread::sleep_for(std::chrono::milliseconds(2)); });
}

} // namespace differential

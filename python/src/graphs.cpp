#include "graphs.hpp"

#include "gil.hpp"
#include "streams.hpp"
#include "waiting.hpp"

#include <weft/graph.hpp>

#include <algorithm>
#include <set>
#include <utility>

namespace weft::detail::python {
namespace {

using namespace nb::literals;

struct Recorded {
  Device device;
  /// Weft's graph keeps only Weft's own memory. These keep other libraries' too.
  std::set<std::shared_ptr<Sharing>> memory{};
  Graph graph{};

  void launch() const {
    const Stream stream = current_stream(device);
    {
      const Unlocked unlocked;
      graph.launch(stream);
    }
    if (capturing != nullptr)
      capturing->memory.insert(memory.begin(), memory.end());
    else if (std::ranges::any_of(memory, &Sharing::is_seen_on_host))
      synchronize(stream);
  }

  static inline thread_local Recorded* capturing = nullptr;
};

Recorded record(const nb::callable& work, nb::handle device) {
  Recorded recorded{device_from(device)};
  recorded.graph = weft::capture(current_stream(recorded.device), [&] {
    const auto stop = [](Recorded* /*ended*/) { Recorded::capturing = nullptr; };
    const std::unique_ptr<Recorded, decltype(stop)> scope(Recorded::capturing = &recorded, stop);
    work();
  });
  return recorded;
}

} // namespace

bool note_queued(const Array& array) {
  if (Recorded::capturing == nullptr) return array.sharing->is_seen_on_host();
  Recorded::capturing->memory.insert(array.sharing);
  return false;
}

void bind_graphs(nb::module_& module) {
  nb::class_<Recorded>(module, "Graph", "Work that `capture` has recorded. It keeps its arrays.")
      .def("launch", &Recorded::launch, "Queues the work on the current stream.");
  module.def("capture", record, "work"_a, nb::kw_only(), "device"_a.none() = nb::none(),
             "Calls `work`, and records what it queues in place of running it. It may not wait.");
}

} // namespace weft::detail::python

#pragma once

#include "drivers/cuda_like/kernel.hpp"
#include "drivers/cuda_like/staging.hpp"
#include "drivers/cuda_like/timeline.hpp"
#include "drivers/geometry.hpp"

namespace weft::detail::driver::cuda_like {

/// What the queues of one device have in common.
struct QueueEnvironment {
  Context context;
  LaunchLimits limits;
  std::size_t max_direct_arguments = 0;
  StagingShelf shelf{};
  Stopwatch stopwatch{};

  /// `group` is null for a loop.
  Geometry geometry_of(const Kernel& kernel, Arguments arguments, const GroupShape* group) const;
  /// Whether a launch is one node in a graph.
  bool is_one_node(const Geometry& geometry, Arguments arguments) const {
    return geometry.fits(limits.grid) && arguments.size() <= max_direct_arguments;
  }
};

/// The half of a queue that submits work. An ordinary launch is one call to the vendor's library.
class StreamQueue final : public Timeline {
public:
  /// Marks a lane of a graph that is being built, whose work does not run.
  struct Recording {};

  StreamQueue(QueueEnvironment& environment, bool urgent);
  StreamQueue(QueueEnvironment& environment, Recording recording);
  StreamQueue(QueueEnvironment& environment, StreamHandle adopted);
  ~StreamQueue() override;

  Ticket launch_loop(const driver::Kernel& kernel, Arguments arguments) override;
  Ticket launch_grid(const driver::Kernel& kernel, Arguments arguments,
                     const GroupShape& group) override;
  Ticket copy(Place from, Place to, std::size_t bytes) override;
  Ticket copy_from_host(const void* from, Place to, std::size_t bytes) override;
  Ticket copy_to_host(Place from, void* to, std::size_t bytes) override;
  Ticket write(std::span<const std::byte> from, Place to) override;
  Ticket fill(Place to, std::span<const std::byte> pattern, std::size_t count) override;
  void prefetch(Place from, std::size_t bytes) override;
  void run_native(const std::function<void(void*)>& work) override;
  Ticket launch_graph(Graph& graph) override;
  void start_timer() override;
  std::unique_ptr<Timer> stop_timer() override;
  LaunchUsage usage_of(const driver::Kernel& kernel, Arguments arguments,
                       const GroupShape* group) const override;

  /// Makes a graph's lane wait for another's event.
  void follow(EventHandle event);

  /// From now on, a graph's lane adds each launch's node to `nodes`.
  void note_nodes_in(std::vector<NodeHandle>& nodes) { nodes_ = &nodes; }

  bool has_staged() const { return staging_.is_used(); }

private:
  /// What the grids of one launch share.
  struct Launch {
    const Kernel& kernel;
    const Geometry& geometry;
    unsigned shared_bytes = 0;
  };

  Geometry geometry_of(const Kernel& kernel, Arguments arguments, const GroupShape* group) const {
    return environment_.geometry_of(kernel, arguments, group);
  }
  void note_node(const Launch& launch, Arguments arguments);
  Ticket launch_all(const Launch& launch, Arguments arguments);
  void launch_one(const Launch& launch, const Extents& grid, Arguments arguments);

  QueueEnvironment& environment_;
  Staging staging_;
  SharedEvent timed_; ///< The latest that a timer has, and the last ticket before it.
  Ticket timed_ticket_ = 0;
  bool is_recording_ = false;
  std::vector<NodeHandle>* nodes_ = nullptr;
  std::optional<Ticket> last_kernel_;
};

} // namespace weft::detail::driver::cuda_like

#include "drivers/cuda_like/device.hpp"

#include "drivers/cuda_like/graph.hpp"
#include "drivers/cuda_like/memory.hpp"
#include "drivers/cuda_like/queue.hpp"

#include <set>

namespace weft::detail::driver::cuda_like {

namespace {

/// Keeps this thread's calls from spoiling a capture that the program has begun on another.
class BesideCaptures {
public:
  explicit BesideCaptures(const Api& api) : api_(api) { swap(); }
  BesideCaptures(const BesideCaptures&) = delete;
  BesideCaptures& operator=(const BesideCaptures&) = delete;
  ~BesideCaptures() { swap(); }

private:
  void swap() {
    if (api_.capture_mode_swap != nullptr) api_.capture_mode_swap(&other_);
  }

  const Api& api_;
  CaptureMode other_ = CaptureMode::relaxed;
};

class Gpu final : public Device {
public:
  Gpu(const Api& api, const DeviceFacts& facts)
      : Device(facts.description),
        environment_{.context{api, facts.description.info.ordinal, facts.label},
                     .limits = facts.limits,
                     .max_direct_arguments = facts.description.target.max_direct_arguments},
        has_runtime_(facts.has_runtime), manages_memory_(facts.has_concurrent_managed_access) {}

  std::unique_ptr<Buffer> allocate(std::size_t bytes) override {
    return allocate_on_device(environment_.context, bytes);
  }

  std::unique_ptr<Buffer> allocate_host_visible(std::size_t bytes) override {
    return allocate_mapped(environment_.context, bytes);
  }

  std::unique_ptr<Buffer> allocate_shared(std::size_t bytes) override {
    return (manages_memory_ ? allocate_managed : allocate_mapped)(environment_.context, bytes);
  }

  bool migrates_shared_memory() const override {
    return manages_memory_ && environment_.context.api().prefetch != nullptr;
  }

  std::unique_ptr<Buffer> borrow(void* address, std::size_t bytes) override {
    return cuda_like::borrow(environment_.context, address, bytes);
  }

  /// If this fails, `load` will too, and say why.
  void finish_code(contract::Binary& binary) override {
    const Api& api = environment_.context.api();
    const Context::Scope scope(environment_.context);
    const BesideCaptures relaxed(api);
    LinkHandle link = nullptr;
    LoadOption option = LoadOption::line_tables;
    void* on = reinterpret_cast<void*>(1);
    if (api.link_create == nullptr ||
        api.link_create(binary.has_lines ? 1 : 0, &option, &on, &link) != Status::success)
      return;
    const std::unique_ptr<OpaqueLink, Status (*)(LinkHandle)> owned(link, api.link_destroy);
    void* cubin = nullptr;
    std::size_t size = 0;
    if (api.link_add(link, LinkInput::ptx, binary.code.data(), binary.code.size() + 1, "weft", 0,
                     nullptr, nullptr) == Status::success &&
        api.link_complete(link, &cubin, &size) == Status::success)
      binary.code.assign(static_cast<const char*>(cubin), size);
  }

  std::unique_ptr<driver::Kernel> load(const contract::Binary& binary,
                                       std::string_view name) override {
    const Context::Scope scope(environment_.context);
    const BesideCaptures relaxed(environment_.context.api());
    return std::make_unique<Kernel>(environment_.context, binary, name, info().local_memory_bytes);
  }

  std::unique_ptr<Queue> make_queue() override {
    return std::make_unique<StreamQueue>(environment_, false);
  }

  std::unique_ptr<Queue> make_urgent_queue() override {
    return std::make_unique<StreamQueue>(environment_, true);
  }

  bool has_changeable_graphs() const override {
    const Api& api = environment_.context.api();
    return api.capture_state != nullptr && api.executable_set != nullptr;
  }

  std::unique_ptr<GraphBuilder> begin_changeable_graph() override {
    return cuda_like::begin_changeable_graph(environment_);
  }

  bool has_native_queues() const override { return true; }

  bool has_other_users() override {
    if (has_runtime_ == nullptr || has_runtime_()) return true;
    environment_.context.handle();
    // Weft itself leaves no context current.
    ContextHandle current = nullptr;
    environment_.context.api().context_current(&current);
    return current != nullptr;
  }

  std::unique_ptr<Queue> adopt_queue(void* native) override {
    return std::make_unique<StreamQueue>(environment_, static_cast<StreamHandle>(native));
  }

  std::unique_ptr<GraphBuilder> begin_graph(std::size_t lanes) override {
    if (environment_.context.api().capture_begin == nullptr) return nullptr;
    return cuda_like::begin_graph(environment_, lanes);
  }

  bool connect_to(Device& other) override {
    auto* peer = dynamic_cast<Gpu*>(&other);
    if (peer == nullptr || peer->info().backend != info().backend) return false;
    const std::scoped_lock lock(peers_mutex_);
    if (peers_.contains(peer)) return true;
    const Context::Scope scope(environment_.context);
    // If the two have no link, the vendor's copy goes through the host.
    environment_.context.api().peer_enable(peer->environment_.context.handle(), 0);
    peers_.insert(peer);
    return true;
  }

private:
  QueueEnvironment environment_;
  bool (*has_runtime_)();
  bool manages_memory_;
  std::mutex peers_mutex_;
  std::set<const Gpu*> peers_;
};

} // namespace

std::unique_ptr<Device> make_device(const Api& api, const DeviceFacts& facts) {
  return std::make_unique<Gpu>(api, facts);
}

} // namespace weft::detail::driver::cuda_like

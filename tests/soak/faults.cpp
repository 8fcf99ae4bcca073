#include "faults.hpp"

#include "runtime/device/device_state.hpp"
#include "runtime/jit/variant.hpp"

#include <weft/error.hpp>

#include <utility>

namespace weft::soak {
namespace {

namespace driver = detail::driver;

constexpr std::string_view injected_mark = "an injected fault";
constexpr std::uint64_t unarmed = ~std::uint64_t{0};
thread_local std::uint64_t fault_state = unarmed;

std::uint64_t next_state(std::uint64_t state) {
  return state * 6364136223846793005U + 1442695040888963407U;
}

/// The pool asks twice before it gives up, so a fault has to be common to reach the program.
template <class Failure> void fail_sometimes(Counter& count) {
  static std::atomic<std::uint64_t> shared_state{0};
  if (fault_state == 0) return;
  if (fault_state == unarmed && !faults_everywhere.load(std::memory_order_relaxed)) return;
  const std::uint64_t drawn =
      fault_state != unarmed
          ? fault_state = next_state(fault_state)
          : next_state(next_state(shared_state.fetch_add(1, std::memory_order_relaxed)));
  if (drawn >> 62 != 0) return;
  count.add();
  throw Failure(std::string(injected_mark));
}

class MeteredBuffer : public driver::Buffer {
public:
  explicit MeteredBuffer(std::unique_ptr<Buffer> inner)
      : Buffer(inner->address(), inner->size(), inner->host()), inner_(std::move(inner)) {
    bytes_in_use.add(static_cast<std::int64_t>(size()));
  }
  ~MeteredBuffer() override { bytes_in_use.add(-static_cast<std::int64_t>(size())); }

private:
  std::unique_ptr<Buffer> inner_;
};

class FaultyDriver : public driver::Device {
public:
  explicit FaultyDriver(Device& inner)
      : Device({inner.name(), inner.info(), inner.target(), inner.code_identity()}), inner_(inner) {
  }

  std::unique_ptr<driver::Buffer> allocate(std::size_t bytes) override {
    fail_sometimes<OutOfMemory>(injected.allocations);
    return std::make_unique<MeteredBuffer>(inner_.allocate(bytes));
  }

  std::unique_ptr<driver::Buffer> allocate_shared(std::size_t bytes) override {
    fail_sometimes<OutOfMemory>(injected.allocations);
    return std::make_unique<MeteredBuffer>(inner_.allocate_shared(bytes));
  }

  std::unique_ptr<driver::Buffer> allocate_host_visible(std::size_t bytes) override {
    fail_sometimes<OutOfMemory>(injected.allocations);
    return inner_.allocate_host_visible(bytes);
  }

  std::unique_ptr<driver::Buffer> borrow(void* address, std::size_t bytes) override {
    return inner_.borrow(address, bytes);
  }

  void finish_code(detail::contract::Binary& /*binary*/) override {
    fail_sometimes<CompileError>(injected.compilations);
  }

  std::unique_ptr<driver::Kernel> load(const detail::contract::Binary& binary,
                                       std::string_view name) override {
    // A thread that waits may load a deferred launch's code, whose failure only a later wait
    // raises.
    if (faults_everywhere.load(std::memory_order_relaxed) || !detail::Variant::is_any_awaited())
      fail_sometimes<CompileError>(injected.loads);
    return inner_.load(binary, name);
  }

  std::unique_ptr<driver::Queue> make_queue() override { return inner_.make_queue(); }
  std::unique_ptr<driver::Queue> make_urgent_queue() override { return inner_.make_urgent_queue(); }

private:
  Device& inner_;
};

} // namespace

Faults::Faults(std::uint64_t seed) : earlier_(std::exchange(fault_state, seed)) {}
Faults::~Faults() { fault_state = earlier_; }

bool is_injected(const std::exception& error) {
  return std::string_view(error.what()).find(injected_mark) != std::string_view::npos;
}

Device faulty_device(Device inner) {
  // The runtime keeps its devices for ever.
  return Device(
      detail::state_of(*new FaultyDriver(inner.state().driver()), "faulty-" + inner.id()));
}

} // namespace weft::soak

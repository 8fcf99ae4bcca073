/// Reads a closure by its kernel's plan.
#pragma once

#include "runtime/closure/alias_classes.hpp"

#include <weft/detail/kernel.hpp>

#include <optional>

namespace weft::detail {

class Kernel;

/// The device that holds the closure's arrays, or else the default device.
DeviceState& device_of(const Kernel& kernel, const KernelCall& call);

/// Fills the argument block, after its header.
void gather(const contract::Plan& plan, const void* closure, std::byte* arguments);

/// What one launch's captures point to. It keeps its room from launch to launch.
class ClosureReader {
public:
  /// Holds the allocations that raw pointers led to.
  class [[nodiscard]] Hold {
  public:
    explicit Hold(ClosureReader& reader) : reader_(reader) {}
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() {
      for (Allocation* allocation : reader_.held_) release(allocation);
      reader_.held_.clear();
    }

  private:
    ClosureReader& reader_;
  };

  /// Call it under a `Hold`. Throws `UsageError` if the kernel would follow a pointer out of
  /// `device`'s memory, unless that is `stray`.
  void examine(const Kernel& kernel, const KernelCall& call, DeviceState& device);

  std::span<const Access> accesses() const { return accesses_; }
  /// One for each of `Plan::uses`.
  std::span<const Reach> reaches() const { return reaches_; }
  /// Whether it followed views alone. What it found then depends only on the captures, and on the
  /// ranges of `whole_allocations`.
  bool has_only_views() const { return has_only_views_; }
  std::span<const Allocation* const> whole_allocations() const { return whole_allocations_; }
  /// A pointer to no device's memory that no item need follow, if there is one. The rest then means
  /// nothing.
  const contract::PointerUse* stray() const { return stray_; }
  /// A null pointer that every item would follow, if there is one.
  const contract::PointerUse* missing() const { return missing_; }
  /// What the captures say. The caller adds what the launch's shape says.
  contract::Specialisation& specialisation() { return specialisation_; }

private:
  std::optional<AddressRange> add_allocations_at(DeviceState& device, std::uintptr_t address,
                                                 bool touched, bool written);
  void add_untraced(const contract::Plan& plan, const std::byte* closure, DeviceState& device);

  const contract::PointerUse* missing_ = nullptr;
  const contract::PointerUse* stray_ = nullptr;
  bool has_only_views_ = true;
  std::vector<const Allocation*> whole_allocations_;
  std::vector<Access> accesses_;
  std::vector<Reach> reaches_;
  std::vector<Allocation*> held_;
  contract::Specialisation specialisation_;
};

} // namespace weft::detail

#pragma once

#include "runtime/jit/adaptation.hpp"
#include "runtime/jit/variant.hpp"

#include <cstring>

namespace weft::detail {

/// One kernel's variants on one device. It says which serves a launch, and keeps their number
/// bounded. Each function's `name` is the launch's.
class VariantTable {
public:
  VariantTable(Kernel& kernel, const NamedDevice& device) : kernel_(kernel), device_(device) {}

  Kernel& kernel() const { return kernel_; }
  const NamedDevice& device() const { return device_; }

  struct Selection {
    Variant& variant;       ///< It is right for the launch, but may have no code yet.
    Adaptation* adaptation; ///< Of the launches with these facts. It may be null.
    const contract::Specialisation* facts; ///< A copy that lasts. Null if `adaptation` is.
  };

  /// A launch that `is_large` is worth a compilation, rather than code that knows much less of it.
  /// If the kernel has had too many constants, they are taken out of `facts`.
  Selection select(contract::Specialisation& facts, bool is_large, std::string_view name) {
    Layout* latest = latest_.load(std::memory_order_acquire);
    if (latest == nullptr || !latest->fits(facts, is_large))
      return select_slowly(facts, is_large, name);
    return {latest->variant, &latest->adaptation, &latest->facts};
  }

  /// One that has been made before, or whose code is on disk. Otherwise null.
  Variant* find_or_load(const contract::Specialisation& specialisation, Variant::Purpose purpose,
                        std::string_view name);
  /// A variant that nothing needs, perhaps with no code. Null if it is new and there is no room.
  Variant* add_optional(const contract::Specialisation& specialisation, Variant::Purpose purpose,
                        std::string_view name);
  /// Code that the device has accepted for the same group size and constants, or null.
  const Variant::Code* code_like(const contract::Specialisation& specialisation) const;
  std::size_t room_for(Variant::Purpose purpose) const;

private:
  /// The launches that have one set of facts.
  struct Layout {
    Layout(contract::Specialisation seen, bool large, Variant& serving)
        : facts(std::move(seen)), is_large(large), variant(serving) {}

    /// Quicker than `==`: the other members are the same for all of a process's launches.
    bool fits(const contract::Specialisation& seen, bool large) const {
      return is_large == large && facts.narrow == seen.narrow &&
             facts.group_size == seen.group_size && facts.resident_groups == seen.resident_groups &&
             facts.values == seen.values && facts.tuning == seen.tuning &&
             facts.reassociates == seen.reassociates &&
             (facts.pointers.empty() || std::memcmp(facts.pointers.data(), seen.pointers.data(),
                                                    std::span(facts.pointers).size_bytes()) == 0);
    }

    contract::Specialisation facts;
    bool is_large;
    Variant& variant;
    Adaptation adaptation;
  };

  Selection select_slowly(contract::Specialisation& facts, bool is_large, std::string_view name);
  Layout* find_layout(const contract::Specialisation& facts, bool is_large);
  Variant& variant_for(const contract::Specialisation& facts, bool is_large, std::string_view name);
  Variant* find(const contract::Specialisation& specialisation) const;
  Variant& add(const contract::Specialisation& specialisation, Variant::Purpose purpose,
               std::string_view name);

  Kernel& kernel_;
  NamedDevice device_;
  // These grow only under `jit_mutex`.
  GrowingList<Variant> variants_;
  GrowingList<Layout> layouts_;
  std::atomic<std::size_t> layout_count_{0};
  std::atomic<Layout*> latest_{nullptr};
};

} // namespace weft::detail

#pragma once

#include "profiler/format.hpp"
#include "profiler/work_meter.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/jit/compiler_library.hpp"
#include "runtime/jit/variant.hpp"
#include "support/serial.hpp"

namespace weft::detail {

/// Works out, for the profiler, the shape, bytes and operations of the launches of one variant.
class LaunchMeter {
public:
  /// The compiler is asked only here, so that counting costs a program nothing until it is
  /// profiled.
  LaunchMeter(const Kernel& kernel, const Variant& variant) : rank_(kernel.plan().axes) {
    contract::CompileRequest request{kernel.analysis(), variant.device.driver->target(),
                                     variant.specialisation, contract::Output::work};
    request.specialisation.values.clear();
    request.specialisation.tuning = {};
    const std::string question = serial::encode(request);
    try {
      const Busy busy(Busy::In::compiler);
      std::optional<std::string> answer = recall({"work", question});
      if (!answer) remember({"work", question}, answer.emplace(compile(request).code));
      meter_.emplace(serial::decode<contract::Work>(*answer));
    } catch (const std::runtime_error&) {
      // A precompiled program may have no compiler. Its amounts stay unknown.
    }
  }

  /// It may take the driver's compiler, if the shape is new.
  const profiler::LaunchShape& shape(const driver::Queue& queue, const PreparedLaunch& launch) {
    contract::LaunchHeader header;
    std::memcpy(&header, launch.arguments.data(), sizeof header);
    const driver::GroupShape group = launch.group.value_or(driver::GroupShape{});
    profiler::LaunchShape shape{.rank = rank_, .remarks = launch.variant->await().loop.remarks};
    for (int axis = 0; axis < 3; ++axis) {
      shape.groups[axis] = header.end[axis] - header.begin[axis];
      shape.threads[axis] = group.size[axis];
      shape.items[axis] = shape.groups[axis] * shape.threads[axis];
    }
    if (shape.items == shape_.items && group.local_bytes == dynamic_bytes_) return shape_;

    const driver::LaunchUsage usage = queue.usage_of(
        *launch.variant->await().kernel, launch.arguments, launch.group ? &group : nullptr);
    if (!launch.group)
      std::tie(shape.groups, shape.threads) = std::tie(usage.groups, usage.threads);
    shape.registers = static_cast<std::uint32_t>(usage.registers);
    shape.local_bytes = usage.local_bytes;
    shape.occupancy = usage.occupancy;
    dynamic_bytes_ = group.local_bytes;
    return shape_ = shape;
  }

  /// Of the launch that `shape` was last given. Caches are taken to be perfect: a byte of an array
  /// is read at most once, and written at most once.
  profiler::Amounts amounts(driver::Arguments arguments, std::span<const Access> accesses) {
    if (!meter_) return {};
    using Kind = contract::WorkTerm::Kind;
    const double items = shape_.count();
    profiler::Amounts amounts{.operations = meter_->work().operations, .is_known = 1};
    flows_.clear();
    const std::vector<double>& means = meter_->measure(arguments);
    for (std::size_t number = 0; const contract::WorkTerm& term : meter_->work().terms) {
      const double amount = items * means[number++];
      if (term.kind == Kind::float32)
        amounts.float32_operations += amount;
      else if (term.kind == Kind::float64)
        amounts.float64_operations += amount;
      else if (amount > 0)
        add_flow(term, amount, access_behind(term.pointer, arguments, accesses));
    }
    double everything = 0;
    for (const Access& access : accesses) everything += static_cast<double>(access.range.size());
    for (const Flow& flow : flows_)
      amounts.bytes += std::min(flow.bytes, flow.array != nullptr ? flow.range.size() : everything);
    return amounts;
  }

private:
  /// What is read, or what is written, in one array.
  struct Flow {
    const Allocation* array;
    contract::WorkTerm::Kind kind;
    AddressRange range;
    double bytes = 0;
  };

  /// Null if that is not known.
  static const Access* access_behind(std::uint32_t offset, driver::Arguments arguments,
                                     std::span<const Access> accesses) {
    std::uintptr_t pointer = 0;
    if (offset == 0 || offset + sizeof pointer > arguments.size()) return nullptr;
    std::memcpy(&pointer, &arguments[offset], sizeof pointer);
    const Access* found = nullptr;
    for (const Access& access : accesses)
      if (!access.is_anywhere() && access.range.covers({pointer, pointer + 1}) &&
          (found == nullptr || access.range.begin == pointer))
        found = &access;
    return found;
  }

  void add_flow(const contract::WorkTerm& term, double bytes, const Access* access) {
    const Access known = access != nullptr ? *access : Access{};
    auto flow = std::ranges::find_if(flows_, [&](const Flow& other) {
      return other.array == known.allocation && other.kind == term.kind;
    });
    if (flow == flows_.end())
      flow = flows_.insert(flow, {known.allocation, term.kind, known.range});
    flow->range = flow->range.hull(known.range);
    // A loop of unknown length is taken to go through the whole array.
    flow->bytes += term.is_open_ended != 0 ? std::max<double>(bytes, known.range.size()) : bytes;
  }

  std::uint16_t rank_;
  std::optional<profiler::WorkMeter> meter_;
  profiler::LaunchShape shape_;
  std::size_t dynamic_bytes_ = 0;
  std::vector<Flow> flows_;
};

} // namespace weft::detail

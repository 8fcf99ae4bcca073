/// The half of a launch that OpenCL and Vulkan share: its shape, its arguments and its tables.
#pragma once

#include "contract/report.hpp"
#include "drivers/driver.hpp"
#include "drivers/geometry.hpp"

#include <map>

namespace weft::detail::driver::spirv {

class Kernel : public driver::Kernel {
public:
  Kernel(Device& device, const contract::Binary& binary, std::string_view name);

  const std::string& name() const { return name_; }

protected:
  /// For a driver that allows this kernel fewer threads than the device has.
  void limit_threads(std::size_t most) { most_threads_ = most; }

private:
  friend class Queue;

  std::string name_;
  Coverage coverage_;
  std::size_t most_threads_;
  std::size_t local_bytes_;
  std::vector<std::uint32_t> words_;
  bool reads_block_;
  std::unique_ptr<Buffer> tables_;
};

/// One call of the vendor's.
struct Dispatch {
  const Kernel& kernel;
  Extents block;
  Extents grid;
  std::size_t local_bytes; ///< Static and dynamic.
  std::span<const std::uint32_t> words;
};

class Queue : public driver::Queue {
public:
  Queue(Device& device, const LaunchLimits& limits) : device_(device), limits_(limits) {}

  Ticket launch_loop(const driver::Kernel& kernel, Arguments arguments) final;
  Ticket launch_grid(const driver::Kernel& kernel, Arguments arguments,
                     const GroupShape& group) final;
  LaunchUsage usage_of(const driver::Kernel& kernel, Arguments arguments,
                       const GroupShape* group) const final;

protected:
  virtual void dispatch(const Dispatch& dispatch) = 0;
  /// Does the compiling that `dispatch` would.
  virtual void prepare(const Kernel& /*kernel*/, const Extents& /*block*/,
                       std::size_t /*local_bytes*/) const {}

private:
  Geometry geometry_of(const Kernel& kernel, Arguments arguments, const GroupShape* group) const;
  Ticket launch(const Kernel& kernel, const Geometry& geometry, Arguments arguments,
                std::size_t dynamic_bytes);
  void dispatch_grids(const Kernel& kernel, const Geometry& geometry,
                      const contract::LaunchHeader& whole, Arguments arguments,
                      std::size_t dynamic_bytes);
  Place stage_report(const contract::ReportHeader& report, std::size_t bytes);
  std::uintptr_t upload(Arguments arguments);

  Device& device_;
  LaunchLimits limits_;
  std::vector<std::byte> block_;
  std::vector<std::uint32_t> words_;
  /// For argument blocks. Queued launches may still use the older ones, which together are smaller
  /// than the last.
  std::vector<std::unique_ptr<Buffer>> rooms_;
  std::map<std::size_t, std::unique_ptr<Buffer>> staged_reports_; ///< By size.
};

} // namespace weft::detail::driver::spirv

#pragma once

#include "drivers/driver.hpp"

namespace weft::detail::driver::cpu {

/// A kernel's shared object. Unless a tool is to read it, it is loaded from memory, so that it
/// needs no folder that is writable and executable.
class Kernel final : public driver::Kernel {
public:
  Kernel(const contract::Binary& binary, std::string_view name);

  contract::CpuKernel* function() const { return function_; }
  std::uint64_t local_bytes() const { return local_bytes_; }
  std::uint64_t workspace_bytes() const { return workspace_bytes_; }
  std::uint64_t index_cost() const { return index_cost_; }
  std::uint64_t grain() const { return grain_; }
  std::uint64_t least_chunk() const { return least_chunk_; }
  /// The header's axis that its rows lie along.
  std::uint32_t row_axis() const { return row_axis_; }

private:
  struct Close {
    void operator()(void* library) const;
  };

  std::unique_ptr<void, Close> library_;
  contract::CpuKernel* function_ = nullptr;
  std::uint64_t local_bytes_;
  std::uint64_t workspace_bytes_;
  std::uint64_t index_cost_;
  std::uint64_t grain_;
  std::uint64_t least_chunk_;
  std::uint32_t row_axis_;
};

} // namespace weft::detail::driver::cpu

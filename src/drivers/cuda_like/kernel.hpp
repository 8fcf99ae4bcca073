#pragma once

#include "drivers/cuda_like/context.hpp"
#include "drivers/geometry.hpp"

namespace weft::detail::driver::cuda_like {

/// A loaded module and its one entry point.
class Kernel final : public driver::Kernel {
public:
  /// `local_limit` is the most local memory that the device gives a group.
  Kernel(Context& context, const contract::Binary& binary, std::string_view name,
         std::size_t local_limit);

  const std::string& name() const { return name_; }
  FunctionHandle function() const { return function_; }
  /// With no more threads in a block than their registers allow.
  const Coverage& coverage() const { return coverage_; }
  bool dependent_launch() const { return dependent_launch_; }

  /// The dynamic shared memory to launch with. Call it with the context current.
  unsigned prepare_shared_memory(std::size_t dynamic_local_bytes) const;
  /// Likewise with the context current.
  LaunchUsage usage(const Geometry& geometry, std::size_t dynamic_local_bytes,
                    int resident_threads) const;
  /// Likewise. Throws unless a launch of it has succeeded.
  void check_launch(Status status) const;

private:
  struct Unload {
    Context* context;
    void operator()(ModuleHandle module) const;
  };

  void load(const contract::Binary& binary);
  int attribute(FunctionAttribute which) const;

  Context& context_;
  std::string name_;
  std::string kept_code_; ///< For `Api::modules_read_their_code`.
  std::unique_ptr<OpaqueModule, Unload> module_;
  FunctionHandle function_ = nullptr;
  Coverage coverage_;
  bool dependent_launch_;
  std::size_t local_limit_;
  std::size_t declared_shared_ = 0;
  /// Static local memory that the code does not declare, but takes from the start of the dynamic.
  /// CUDA code can declare only 48 KiB, and HIP code declares none.
  std::size_t undeclared_shared_ = 0;
  mutable std::atomic<bool> opted_in_{false};
};

} // namespace weft::detail::driver::cuda_like

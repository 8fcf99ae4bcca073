#include "drivers/cuda_like/kernel.hpp"

#include "drivers/messages.hpp"
#include "support/concat.hpp"

namespace weft::detail::driver::cuda_like {

namespace {

/// On CUDA, a kernel has to ask for more than this.
constexpr std::size_t ordinary_shared_bytes = std::size_t{48} << 10;
constexpr std::size_t log_bytes = std::size_t{8} << 10;

} // namespace

Kernel::Kernel(Context& context, const contract::Binary& binary, std::string_view name,
               std::size_t local_limit)
    : context_(context), name_(name), module_(nullptr, Unload{&context}),
      coverage_(Coverage::of(binary)), dependent_launch_(binary.dependent_launch),
      local_limit_(local_limit) {
  const Context::Scope scope(context);
  load(binary);
  const std::uint32_t max_threads = attribute(FunctionAttribute::max_threads);
  coverage_.threads = std::clamp(binary.group_threads, 1U, std::max(max_threads, 1U));
  declared_shared_ = attribute(FunctionAttribute::static_shared);
  if (declared_shared_ == 0) undeclared_shared_ = binary.local_bytes;
}

unsigned Kernel::prepare_shared_memory(std::size_t dynamic_local_bytes) const {
  check_local_memory(declared_shared_ + undeclared_shared_, dynamic_local_bytes, local_limit_);
  const std::size_t bytes = undeclared_shared_ + dynamic_local_bytes;
  if (declared_shared_ + bytes > ordinary_shared_bytes && !opted_in_ &&
      context_.api().function_set != nullptr) {
    context_.check(context_.api().function_set(function_, FunctionAttribute::max_dynamic_shared,
                                               static_cast<int>(local_limit_ - declared_shared_)),
                   "reserve local memory");
    opted_in_ = true;
  }
  return bytes;
}

LaunchUsage Kernel::usage(const Geometry& geometry, std::size_t dynamic_local_bytes,
                          int resident_threads) const {
  const unsigned shared_bytes = prepare_shared_memory(dynamic_local_bytes);
  const auto [x, y, z] = geometry.block;
  const int threads = static_cast<int>(x * y * z);
  int groups = 0;
  context_.check(context_.api().resident_groups(&groups, function_, threads, shared_bytes),
                 "inspect a kernel");
  return {.groups = geometry.as_written(geometry.groups),
          .threads = geometry.as_written(geometry.block),
          .local_bytes = declared_shared_ + shared_bytes,
          .registers = static_cast<std::uint64_t>(attribute(FunctionAttribute::registers)),
          .occupancy = resident_threads == 0 ? 0 : 1.0 * groups * threads / resident_threads};
}

void Kernel::check_launch(Status status) const {
  // The driver sets that much aside for every thread that the GPU could hold, and does not say so.
  constexpr int large_frame = 64 << 10;
  if (status == Status::invalid_value || status == Status::out_of_memory)
    if (const int bytes = attribute(FunctionAttribute::frame_bytes); bytes > large_frame)
      refuse_code(context_.label(), name_,
                  concat("there is no room for its variables, which take ", bytes >> 10,
                         " KiB for each item. Keep the data in an Array."));
  context_.check(status, "launch a kernel");
}

void Kernel::load(const contract::Binary& binary) {
  const Api& api = context_.api();
  std::vector<char> log(log_bytes + 1);
  std::array options{LoadOption::error_log, LoadOption::error_log_size};
  std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log_bytes)};
  ModuleHandle module = nullptr;
  const std::string& code = api.modules_read_their_code ? kept_code_ = binary.code : binary.code;
  Status status =
      api.module_load(&module, code.c_str(), options.size(), options.data(), values.data());
  if (status == Status::success) {
    module_.reset(module);
    status = api.module_function(&function_, module, binary.symbol.c_str());
  }
  if (status == Status::success) return;
  if (Context::is_device_failure(status)) context_.check(status, "load a kernel");
  refuse_code(context_.label(), name_, describe(api, status) + "\n  " + log.data());
}

int Kernel::attribute(FunctionAttribute which) const {
  int value = 0;
  context_.check(context_.api().function_attribute(&value, which, function_), "inspect a kernel");
  return value;
}

void Kernel::Unload::operator()(ModuleHandle module) const {
  context->clean_up([&](const Api& api) { api.module_unload(module); });
}

} // namespace weft::detail::driver::cuda_like

#include "drivers/spirv/launch.hpp"

#include "drivers/bytes.hpp"
#include "drivers/messages.hpp"
#include "support/concat.hpp"

#include <bit>
#include <cstring>

namespace weft::detail::driver::spirv {

namespace {

std::unique_ptr<Buffer> load_tables(Device& device, const contract::Binary& binary) {
  if (binary.tables.empty()) return nullptr;
  std::unique_ptr<Buffer> buffer = device.allocate(binary.tables.size());
  std::string bytes = binary.tables;
  for (const std::uint32_t offset : binary.relocations) {
    std::uint64_t address = 0;
    std::memcpy(&address, &bytes[offset], sizeof address);
    address += buffer->address();
    std::memcpy(&bytes[offset], &address, sizeof address);
  }
  const std::unique_ptr<driver::Queue> queue = device.make_urgent_queue();
  queue->wait(queue->copy_from_host(bytes.data(), {buffer.get(), 0}, bytes.size()));
  return buffer;
}

} // namespace

Kernel::Kernel(Device& device, const contract::Binary& binary, std::string_view name)
    : name_(name), coverage_(Coverage::of(binary)), most_threads_(device.info().max_group_size),
      local_bytes_(binary.local_bytes), words_(binary.argument_words),
      reads_block_(std::ranges::count(words_, contract::block_address_word) != 0),
      tables_(load_tables(device, binary)) {
  if (!device.clashes_with.empty())
    throw DeviceUnavailable(concat(
        "weft: ", device.name(), " cannot run kernels in this process: its LLVM would clash with ",
        device.clashes_with,
        ", which was loaded first. Choose it with WEFT_DEVICE, and use it before "
        "any other software device."));
}

Geometry Queue::geometry_of(const Kernel& kernel, Arguments arguments,
                            const GroupShape* group) const {
  const auto header = read_start<contract::LaunchHeader>(arguments);
  if (group == nullptr) {
    Coverage coverage = kernel.coverage_;
    coverage.threads = std::min<std::size_t>(coverage.threads, kernel.most_threads_);
    return loop_geometry(header, coverage, limits_.block, Shapes::few);
  }
  check_local_memory(kernel.local_bytes_, group->local_bytes, device_.info().local_memory_bytes);
  if (const std::size_t items = std::size_t{group->size[0]} * group->size[1] * group->size[2];
      items > kernel.most_threads_)
    throw UsageError(concat("weft: kernel \"", kernel.name_, "\" was given groups of ", items,
                            " items, but this device runs it with at most ", kernel.most_threads_,
                            "."));
  Geometry geometry = grid_geometry(header, group->size);
  const std::uint32_t threads = kernel.coverage_.threads;
  geometry.block = threads != 0 ? Extents{threads, 1, 1} : group->size;
  return geometry;
}

Ticket Queue::launch_loop(const driver::Kernel& kernel, Arguments arguments) {
  const auto& code = static_cast<const Kernel&>(kernel);
  return launch(code, geometry_of(code, arguments, nullptr), arguments, 0);
}

Ticket Queue::launch_grid(const driver::Kernel& kernel, Arguments arguments,
                          const GroupShape& group) {
  const auto& code = static_cast<const Kernel&>(kernel);
  return launch(code, geometry_of(code, arguments, &group), arguments, group.local_bytes);
}

LaunchUsage Queue::usage_of(const driver::Kernel& kernel, Arguments arguments,
                            const GroupShape* group) const {
  const auto& code = static_cast<const Kernel&>(kernel);
  const Geometry geometry = geometry_of(code, arguments, group);
  const std::size_t local_bytes = code.local_bytes_ + (group != nullptr ? group->local_bytes : 0);
  prepare(code, geometry.block, local_bytes);
  return {.groups = geometry.as_written(geometry.groups),
          .threads = geometry.as_written(geometry.block),
          .local_bytes = local_bytes};
}

Ticket Queue::launch(const Kernel& kernel, const Geometry& geometry, Arguments arguments,
                     std::size_t dynamic_bytes) {
  auto whole = read_start<contract::LaunchHeader>(arguments);
  if (whole.report == 0 || device_.info().has_pinned_atomics) {
    dispatch_grids(kernel, geometry, whole, arguments, dynamic_bytes);
    return submitted();
  }
  // A kernel reports with atomics. Where the host's memory takes none, it gets a copy of the
  // buffer.
  auto* report = reinterpret_cast<contract::ReportHeader*>(whole.report);
  const std::size_t bytes = sizeof *report + report->capacity * sizeof(std::uint64_t);
  const Place staged = stage_report(*report, bytes);
  whole.report = staged.address();
  dispatch_grids(kernel, geometry, whole, arguments, dynamic_bytes);
  return copy_to_host(staged, report, bytes);
}

void Queue::dispatch_grids(const Kernel& kernel, const Geometry& geometry,
                           const contract::LaunchHeader& whole, Arguments arguments,
                           std::size_t dynamic_bytes) {
  block_.assign(arguments.begin(), arguments.end());
  block_.resize((block_.size() + 3) / 4 * 4);
  for_each_grid(
      geometry, whole, limits_.grid,
      [&](const contract::LaunchHeader& header, const Extents& grid) {
        std::memcpy(block_.data(), &header, sizeof header);
        const std::array<std::uint64_t, 2> addresses{kernel.reads_block_ ? upload(block_) : 0,
                                                     kernel.tables_ ? kernel.tables_->address()
                                                                    : 0};
        static_assert(contract::tables_address_word == contract::block_address_word + 8);
        words_.resize(kernel.words_.size());
        for (std::size_t position = 0; const std::uint32_t offset : kernel.words_)
          std::memcpy(
              &words_[position++],
              offset < contract::block_address_word
                  ? &block_[offset]
                  : &std::as_bytes(std::span(addresses))[offset - contract::block_address_word],
              4);
        dispatch({kernel, geometry.block, grid, kernel.local_bytes_ + dynamic_bytes, words_});
      });
}

Place Queue::stage_report(const contract::ReportHeader& report, std::size_t bytes) {
  std::unique_ptr<Buffer>& buffer = staged_reports_[bytes];
  if (buffer == nullptr) buffer = device_.allocate(bytes);
  copy_from_host(&report, {buffer.get(), 0}, bytes);
  return {buffer.get(), 0};
}

std::uintptr_t Queue::upload(Arguments arguments) {
  if (rooms_.empty() || rooms_.back()->size() < arguments.size())
    rooms_.push_back(
        device_.allocate(std::bit_ceil(std::max<std::size_t>(arguments.size(), 4096))));
  for (std::size_t at = 0; at < arguments.size(); at += max_write_bytes)
    write(arguments.subspan(at, std::min(max_write_bytes, arguments.size() - at)),
          {rooms_.back().get(), at});
  return rooms_.back()->address();
}

} // namespace weft::detail::driver::spirv

#pragma once

#include "drivers/vulkan/context.hpp"

#include <deque>

namespace weft::detail::driver::vulkan {

/// One queue's timestamps. They come in pools, each reset at once, since a reset holds the device
/// up. A pool is used again only on that queue, so never too early.
class Clock : public Resource, public std::enable_shared_from_this<Clock> {
public:
  explicit Clock(Context& context) : context_(context) {}
  ~Clock() override;

  /// One thread at a time calls it.
  std::shared_ptr<Stamp> stamp(VkCommandBuffer commands);
  /// Between two of its stamps, which have been reached.
  Interval between(const Stamp& start, const Stamp& end) const;

private:
  class Reading;
  struct Pool {
    VkQueryPool handle = nullptr;
    std::uint32_t used = 0;
    std::atomic<std::uint32_t> readings{0}; ///< That still exist.
  };

  Pool& take_pool();

  Context& context_;
  std::deque<Pool> pools_;
  Pool* current_ = nullptr;
};

} // namespace weft::detail::driver::vulkan

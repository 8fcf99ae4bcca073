#include "drivers/vulkan/clock.hpp"

namespace weft::detail::driver::vulkan {

namespace {

constexpr std::uint32_t slots_in_pool = 64;

} // namespace

class Clock::Reading final : public Stamp {
public:
  Reading(std::shared_ptr<Clock> clock, Pool& pool)
      : clock_(std::move(clock)), pool_(pool), slot_(pool.used++) {
    ++pool_.readings;
  }
  ~Reading() override { --pool_.readings; }

  double seconds_since(const Stamp& earlier) const override {
    return seconds_since(static_cast<const Reading&>(earlier).ticks());
  }

  double seconds_since(std::uint64_t earlier) const {
    const Facts& facts = clock_->context_.facts;
    // The counter may wrap, and the other event may be the later one.
    const std::uint32_t unused = 64 - facts.clock_bits;
    const auto difference = static_cast<std::int64_t>((ticks() - earlier) << unused) >> unused;
    return facts.tick_seconds * static_cast<double>(difference);
  }

  std::uint64_t ticks() const {
    Context& context = clock_->context_;
    std::uint64_t value = 0;
    context.check(context.api.GetQueryPoolResults(
                      context.device(), pool_.handle, slot_, 1, sizeof value, &value, sizeof value,
                      VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
                  "read an event's time");
    return value;
  }

private:
  std::shared_ptr<Clock> clock_;
  Pool& pool_;
  std::uint32_t slot_;
};

Clock::~Clock() {
  if (context_.forked()) return;
  for (const Pool& pool : pools_)
    context_.api.DestroyQueryPool(context_.device(), pool.handle, nullptr);
}

Interval Clock::between(const Stamp& start, const Stamp& end) const {
  const std::uint64_t ticks = static_cast<const Reading&>(start).ticks();
  return {static_cast<std::int64_t>(1e9L * context_.facts.tick_seconds * ticks),
          static_cast<std::int64_t>(1e9 * static_cast<const Reading&>(end).seconds_since(ticks))};
}

Clock::Pool& Clock::take_pool() {
  for (Pool& pool : pools_)
    if (pool.readings == 0) return pool;
  const VkQueryPoolCreateInfo request{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                      .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                      .queryCount = slots_in_pool};
  VkQueryPool handle = nullptr;
  context_.check(context_.api.CreateQueryPool(context_.device(), &request, nullptr, &handle),
                 "record an event");
  pools_.emplace_back().handle = handle;
  return pools_.back();
}

std::shared_ptr<Stamp> Clock::stamp(VkCommandBuffer commands) {
  if (current_ == nullptr || current_->used == slots_in_pool) {
    current_ = &take_pool();
    current_->used = 0;
    context_.api.CmdResetQueryPool(commands, current_->handle, 0, slots_in_pool);
  }
  context_.api.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, current_->handle,
                                 current_->used);
  return std::make_shared<Reading>(shared_from_this(), *current_);
}

} // namespace weft::detail::driver::vulkan

#include "drivers/vulkan/queue.hpp"

#include "drivers/bytes.hpp"
#include "drivers/vulkan/batches.hpp"
#include "drivers/vulkan/clock.hpp"
#include "drivers/vulkan/kernel.hpp"

#include <bit>

namespace weft::detail::driver::vulkan {

namespace {

struct StampTimer final : Timer {
  StampTimer(const Clock& source, driver::Queue& owner) : clock(source), queue(owner) {}

  std::optional<Interval> read() override {
    return queue.done(ticket) ? std::optional(clock.between(*start, *end)) : std::nullopt;
  }

  const Clock& clock;
  driver::Queue& queue;
  std::shared_ptr<Stamp> start;
  std::shared_ptr<Stamp> end;
  Ticket ticket = 0;
};

class BatchQueue final : public spirv::Queue {
public:
  BatchQueue(Device& device, Context& context, Flusher& flusher, bool urgent)
      : spirv::Queue(device, context.facts.limits), context_(context), api_(context.api),
        clock_(std::make_shared<Clock>(context)), batches_(context, flusher, urgent) {}

  Ticket copy(Place from, Place to, std::size_t bytes) override {
    return record(
        [&](VkCommandBuffer commands) { copy_region(commands, region_of(from), to, bytes); });
  }

  Ticket copy_from_host(const void* from, Place to, std::size_t bytes) override {
    if (bytes <= max_write_bytes) return write({static_cast<const std::byte*>(from), bytes}, to);
    for (std::size_t at = 0; at < bytes; at += chunk_bytes) {
      const std::size_t size = std::min(chunk_bytes, bytes - at);
      Shuttle& shuttle = take_shuttle(size);
      std::memcpy(shuttle.memory->host(), static_cast<const std::byte*>(from) + at, size);
      shuttle.busy_until = copy({shuttle.memory.get(), 0}, {to.buffer, to.offset + at}, size);
    }
    return submitted();
  }

  Ticket copy_to_host(Place from, void* to, std::size_t bytes) override {
    const auto size_at = [&](std::size_t at) { return std::min(chunk_bytes, bytes - at); };
    const auto fetch = [&](std::size_t at) {
      Shuttle& shuttle = take_shuttle(size_at(at));
      shuttle.busy_until =
          copy({from.buffer, from.offset + at}, {shuttle.memory.get(), 0}, size_at(at));
      return &shuttle;
    };
    const Shuttle* next = fetch(0);
    for (std::size_t at = 0; at < bytes; at += chunk_bytes) {
      const Shuttle& arriving =
          *std::exchange(next, bytes - at > chunk_bytes ? fetch(at + chunk_bytes) : nullptr);
      wait(arriving.busy_until);
      std::memcpy(static_cast<std::byte*>(to) + at, arriving.memory->host(), size_at(at));
    }
    return submitted();
  }

  Ticket write(std::span<const std::byte> from, Place to) override {
    return issue(batches_.record(from, [&](VkCommandBuffer commands, Region staged) {
      timed(commands, [&] { copy_region(commands, staged, to, from.size()); });
    }));
  }

  Ticket fill(Place to, std::span<const std::byte> pattern, std::size_t count) override {
    std::array<std::byte, 4> word{};
    for (std::size_t at = 0; at < word.size(); ++at) word[at] = pattern[at % pattern.size()];
    const std::size_t bytes = pattern.size() * count;
    const Region start = region_of(to);
    if ((word.size() % pattern.size() != 0 && !repeats_every(pattern, word.size())) ||
        start.offset % 4 != 0)
      return Queue::fill(to, pattern, count);
    const std::size_t whole = bytes / 4 * 4;
    if (whole != 0)
      record([&](VkCommandBuffer commands) {
        api_.CmdFillBuffer(commands, start.buffer, start.offset, whole,
                           std::bit_cast<std::uint32_t>(word));
      });
    return whole == bytes
               ? submitted()
               : write(std::span(word).first(bytes - whole), {to.buffer, to.offset + whole});
  }

  std::shared_ptr<Stamp> stamp() override {
    std::shared_ptr<Stamp> reading;
    issue(batches_.record([&](VkCommandBuffer commands) { reading = clock_->stamp(commands); }));
    return reading;
  }

  void start_timer() override { timer_ = std::make_unique<StampTimer>(*clock_, *this); }

  std::unique_ptr<Timer> stop_timer() override {
    timer_->ticket = submitted();
    if (timer_->end == nullptr) timer_.reset();
    return std::move(timer_);
  }

  bool can_wait_for(const driver::Queue& other) const override {
    const auto* sibling = dynamic_cast<const BatchQueue*>(&other);
    return sibling != nullptr && &sibling->context_ == &context_;
  }

  Ticket wait_for(driver::Queue& other, Ticket ticket) override {
    if (!can_wait_for(other)) return Queue::wait_for(other, ticket);
    return other.completed() >= ticket
               ? submitted()
               : issue(batches_.wait_for(static_cast<BatchQueue&>(other).batches_, ticket));
  }

  Ticket completed() const override { return batches_.completed(); }
  bool done(Ticket ticket) override { return batches_.done(ticket); }
  void wait(Ticket ticket) override { batches_.wait(ticket); }

private:
  /// Memory that both sides reach. Two take turns, so that the host and the device copy at once.
  struct Shuttle {
    std::unique_ptr<Buffer> memory;
    Ticket busy_until = 0;
  };
  static constexpr std::size_t chunk_bytes = std::size_t{8} << 20;

  /// The stamps go in the command's own batch, so that they take in no wait for the next. Within a
  /// batch, one command's end is the next one's start.
  template <class Write> void timed(VkCommandBuffer commands, const Write& write) {
    if (timer_ == nullptr) return write();
    if (timer_->start == nullptr)
      timer_->start = last_end_ticket_ == submitted() && batches_.has_earlier_command()
                          ? last_end_
                          : clock_->stamp(commands);
    write();
    timer_->end = last_end_ = clock_->stamp(commands);
    last_end_ticket_ = submitted() + 1;
  }

  template <class Write> Ticket record(const Write& write) {
    return issue(batches_.record(
        [&](VkCommandBuffer commands) { timed(commands, [&] { write(commands); }); }));
  }

  Shuttle& take_shuttle(std::size_t bytes) {
    Shuttle& shuttle = shuttles_[turn_ ^= 1];
    wait(shuttle.busy_until);
    if (shuttle.memory == nullptr || shuttle.memory->size() < bytes)
      shuttle.memory =
          allocate(context_, std::bit_ceil(std::max(bytes, max_write_bytes)), Side::host);
    return shuttle;
  }

  void copy_region(VkCommandBuffer commands, Region from, Place to, std::size_t bytes) const {
    const Region target = region_of(to);
    const VkBufferCopy copy{from.offset, target.offset, bytes};
    api_.CmdCopyBuffer(commands, from.buffer, target.buffer, 1, &copy);
  }

  void dispatch(const spirv::Dispatch& dispatch) override {
    VkPipeline pipeline =
        static_cast<const Kernel&>(dispatch.kernel).pipeline(dispatch.block, dispatch.local_bytes);
    record([&](VkCommandBuffer commands) {
      api_.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
      if (!dispatch.words.empty())
        api_.CmdPushConstants(commands, context_.layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                              dispatch.words.size_bytes(), dispatch.words.data());
      api_.CmdDispatch(commands, dispatch.grid[0], dispatch.grid[1], dispatch.grid[2]);
    });
  }

  void prepare(const spirv::Kernel& kernel, const Extents& block,
               std::size_t local_bytes) const override {
    static_cast<const Kernel&>(kernel).pipeline(block, local_bytes);
  }

  Context& context_;
  const Api& api_;
  std::shared_ptr<Clock> clock_;
  std::unique_ptr<StampTimer> timer_;
  std::shared_ptr<Stamp> last_end_;
  Ticket last_end_ticket_ = 0;
  std::array<Shuttle, 2> shuttles_;
  std::size_t turn_ = 0;
  Batches batches_; ///< It goes first, and waits for the work that uses the rest.
};

} // namespace

std::unique_ptr<Queue> make_queue(Device& device, Context& context, Flusher& flusher, bool urgent) {
  return std::make_unique<BatchQueue>(device, context, flusher, urgent);
}

} // namespace weft::detail::driver::vulkan

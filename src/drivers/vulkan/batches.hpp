#pragma once

#include "drivers/vulkan/flusher.hpp"
#include "drivers/vulkan/memory.hpp"

#include <optional>

namespace weft::detail::driver::vulkan {

/// Gathers one queue's commands into command buffers, since each submission costs as much as dozens
/// of commands. A batch is sent when it is full, when someone waits for it, or by the `Flusher`.
///
/// Tickets are the values of a timeline semaphore. One thread at a time records.
class Batches : public Resource {
public:
  Batches(Context& context, Flusher& flusher, bool urgent);
  ~Batches() override;

  /// Calls `write` with a command buffer, in which all earlier commands are finished first.
  template <class Write> Ticket record(const Write& write) {
    std::unique_lock lock = begin();
    write(open_->commands);
    return end(std::move(lock));
  }

  /// Likewise, and `write` is also given a copy of at most `max_write_bytes`.
  template <class Write> Ticket record(std::span<const std::byte> bytes, const Write& write) {
    std::unique_lock lock = begin(bytes.size());
    write(open_->commands, stage(bytes));
    return end(std::move(lock));
  }

  /// For `write`: whether its command buffer holds any before its own.
  bool has_earlier_command() const { return open_->count > 0; }

  Ticket wait_for(Batches& other, Ticket ticket);

  Ticket completed() const { return completed_.load(std::memory_order_acquire); }
  bool done(Ticket ticket);
  void wait(Ticket ticket);
  /// A failure is kept for the next call.
  void send_quietly() noexcept;

private:
  using Semaphore = std::shared_ptr<VkSemaphore_T>;

  struct Batch {
    VkCommandBuffer commands = nullptr;
    std::unique_ptr<Buffer> staging;
    std::size_t staged = 0;
    int count = 0;
    Ticket last = 0;
    Semaphore awaited; ///< Another queue's, before this batch starts.
    Ticket awaited_ticket = 0;
  };

  std::unique_lock<std::mutex> begin(std::size_t staged_bytes = 0);
  Ticket end(std::unique_lock<std::mutex> lock);
  Region stage(std::span<const std::byte> bytes);
  void open();
  void send();
  /// Returns the value that the semaphore takes when `ticket` is done.
  Ticket send_through(Ticket ticket);
  void learn(Ticket ticket);
  void order_before(VkPipelineStageFlags stages, VkAccessFlags accesses) const;

  Context& context_;
  Flusher& flusher_;
  VkDevice device_;
  Context::Lane& lane_;
  Semaphore timeline_;
  VkCommandPool pool_ = nullptr;
  std::mutex mutex_;
  std::optional<Batch> open_;
  std::deque<Batch> sent_;
  std::atomic<VkResult> failure_{VK_SUCCESS};
  Ticket last_ = 0;
  std::atomic<Ticket> last_sent_{0};
  std::atomic<Ticket> completed_{0};
};

} // namespace weft::detail::driver::vulkan

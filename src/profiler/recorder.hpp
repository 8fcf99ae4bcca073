#pragma once

#include "drivers/driver.hpp"
#include "profiler/journal.hpp"
#include "profiler/unnamed_peak.hpp"

#include <deque>
#include <mutex>
#include <unordered_map>

namespace weft::detail::profiler {

/// A piece of a stream's work.
struct Job {
  Id row = none;
  Id region = none;
  Amounts amounts{};
  Id track = none; ///< The calling thread's, if none.
  std::uint64_t ticket = 0;
  std::int64_t start = 0; ///< On the host.
};

/// Keeps one process's raw profile. Every call is safe from any thread, and none waits for a
/// device. It is never destroyed.
class Recorder {
public:
  /// `request` is the value of one of `request_variables`.
  explicit Recorder(std::string_view request);

  /// Each is made at the first call for its `identity`, or its key.
  Id device(const driver::Device& identity, const std::string& id);
  Id stream(const void* identity, Id device);
  Id row(RowKey key);

  /// Counts a call, of which one of the next two may tell the time.
  void count(Id row, const LaunchShape* shape = nullptr);
  void add_finished(const Job& job, std::int64_t end);
  void add_queued(const Job& job, std::unique_ptr<driver::Timer> timer);
  void add_compilation(Id row);
  void add_arrow(const ArrowRecord& arrow);

  /// The span is there from the start, in case the process dies in it. It may be null.
  SpanRecord* begin_region(Id row, std::int64_t start);
  void end_region(Id row, SpanRecord* span, std::int64_t length);

  /// Takes in the times of the work that is done. A thread of its own does that too, now and then.
  void collect();
  /// The same, unless the host has been waiting so often that this would hold the device up.
  void collect_after_wait(std::int64_t now);

  void add_array(const void* identity, Id device, std::uint64_t bytes);
  void name_array(const void* identity, std::string_view name);
  void free_array(const void* identity);

private:
  struct Row {
    Totals* totals;
    Id region;
    std::uint64_t live_bytes = 0;
  };
  struct Queued {
    Job job;
    std::unique_ptr<driver::Timer> timer;
  };
  struct Stream {
    Id device;
    std::deque<Queued> queued{};
  };
  struct Device {
    bool has_host_clock;
    std::optional<std::int64_t> clock_offset{};
    Id memory_row = none;
    Id unnamed_row = none;
    UnnamedPeak unnamed{};
  };
  struct Array {
    Id device;
    std::uint64_t number;
    std::uint64_t bytes;
    Id named_row = none;
  };

  // These need the mutex.
  Id find_row(RowKey key);
  Id add_track(const TrackRecord& track);
  bool has_room_for_event();
  SpanRecord* add_span(SpanRecord span);
  void add_time(const Job& job, driver::Interval interval);
  /// It needs `collecting_` too, and lets go of `lock` while it asks the driver.
  void collect(Stream& stream, std::unique_lock<std::mutex>& lock);
  void start_collector();
  void add_live_bytes(Id row, std::uint64_t bytes);

  std::mutex collecting_; ///< Taken first.
  std::mutex mutex_;
  std::uint64_t events_left_;
  Journal journal_;
  Totals unkept_; ///< For the rows that the disk has no room for.
  std::unordered_map<std::string, Id> row_ids_;
  std::vector<Row> rows_;
  std::unordered_map<const void*, Id> ids_; ///< Of devices and streams.
  std::vector<Device> devices_;
  std::map<Id, Stream> streams_;
  Id tracks_ = 0;
  std::unordered_map<const void*, Array> arrays_;
  std::uint64_t arrays_made_ = 0;
  std::atomic<std::uint64_t> waits_{0};
  std::atomic<std::int64_t> last_wait_{0};
  bool has_collector_ = false;
};

} // namespace weft::detail::profiler

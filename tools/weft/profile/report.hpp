/// The merged profile of all the processes that a command started. Times are in nanoseconds.
#pragma once

#include "profiler/format.hpp"
#include "tools/weft/support/process.hpp"

#include <optional>

namespace weft::detail::tool::profile {

using profiler::Id;
using profiler::none;
using profiler::RowKind;

/// For each second.
struct Roofline {
  double bytes = 0;
  double float32_operations = 0;
  double float64_operations = 0; ///< 0 if the device has none.
};

struct Device : profiler::DeviceRecord {
  std::optional<Roofline> roofline{};
};

struct Process : profiler::ProcessRecord {
  std::int64_t device_time = 0;
  std::int64_t wait_time = 0;
};

/// Its numbers are positions in the report. Its peak is the highest of any one process.
struct Row : profiler::RowKey, profiler::Totals {
  std::int64_t compile_time = 0; ///< Of a kernel.
};

struct Track : profiler::TrackRecord {
  Id process = 0;
};

/// Between two of the report's spans.
struct Arrow {
  std::size_t from;
  std::size_t to;
};

/// Where a kernel stands on its device's roofline.
struct Standing {
  bool is_bound_by_memory;
  double fraction; ///< The least time that the roofline allows, over the time taken.
};

struct Report {
  Arguments command;
  Outcome outcome;
  std::int64_t elapsed = 0;
  std::uint64_t dropped_events = 0;
  std::vector<std::string> warnings;

  std::vector<Process> processes; ///< By rank.
  std::vector<Device> devices;
  std::vector<Row> rows;
  std::vector<Track> tracks;
  /// By track and then by start, which counts from that of the first process.
  std::vector<profiler::SpanRecord> spans;
  std::vector<Arrow> arrows;

  /// The longest or largest first. Regions come as a tree, each before those inside it.
  std::vector<const Row*> rows_of(RowKind kind) const;
  std::int64_t time_in(RowKind kind) const;
  /// Of kernels and copies.
  std::int64_t device_time() const { return time_in(RowKind::kernel) + time_in(RowKind::copy); }
  double share_of(const Row& row) const;
  std::optional<Standing> standing_of(const Row& kernel) const;
  /// The names of a region and of those around it, the outermost first.
  std::vector<std::string> path_of(Id region) const;
};

/// Merges the raw profiles in `folder`. One that is damaged gives a warning, and what can be read.
Report read_report(const std::filesystem::path& folder);

/// What a timeline calls a row.
std::string label_of(const Row& row);
std::string label_of(const Process& process);

// The ways to write it.
std::string as_text(const Report& report);
std::string as_json(const Report& report);
std::string as_trace(const Report& report);
std::string as_page(const Report& report);

} // namespace weft::detail::tool::profile

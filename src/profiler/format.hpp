/// The raw profile: the file that each process writes, and `weft profile` merges.
///
/// It is a `FileHeader` and then records, each aligned to 8 bytes. The process maps it and changes
/// totals in place, so it is whole however the process ends. Times are nanoseconds of
/// `steady_clock`.
#pragma once

#include "contract/remarks.hpp"
#include "contract/work.hpp"

#include <array>
#include <string>

namespace weft::detail::profiler {

/// Version 1 had zeros in place of `LaunchShape::remarks`.
inline constexpr std::uint32_t format_version = 2;
inline constexpr std::array<char, 8> file_magic{'W', 'E', 'F', 'T', 'P', 'R', 'O', 'F'};
inline constexpr const char* file_extension = ".raw";

/// Each holds "EVENTS:FOLDER". Open MPI passes the second to other machines, because of its name.
inline constexpr std::array<const char*, 2> request_variables{"WEFT_PROFILE_REQUEST",
                                                              "OMPI_WEFT_PROFILE_REQUEST"};

inline constexpr std::uint64_t most_events = 100'000'000;
/// Rows beyond this many share one for each kind and device.
inline constexpr std::size_t most_rows = 4096;
inline constexpr std::size_t longest_name = 500;

/// Devices, tracks and rows are each numbered from 0, in the order of their records.
using Id = std::uint32_t;
inline constexpr Id none = ~Id{0};

struct FileHeader {
  std::array<char, 8> magic = file_magic;
  std::uint32_t version = format_version;
  std::uint32_t is_cut_short = 0; ///< The disk was full.
  std::uint64_t size = sizeof(FileHeader);
  std::uint64_t dropped_events = 0;
  std::int64_t start = 0;
  std::int64_t wall_start = 0; ///< The same moment, since 1970.
  std::int64_t last_seen = 0;
};

enum class RecordKind : std::uint32_t { process, device, track, row, span, arrow };

struct RecordHeader {
  RecordKind kind;
  std::uint32_t size; ///< Of what follows.
};

struct ProcessRecord {
  std::string host;
  std::string program;
  std::int64_t pid = 0;
  std::int64_t rank = -1;

  auto fields() { return std::tie(host, program, pid, rank); }
};

struct DeviceRecord {
  std::string id;
  std::string name;
  std::int64_t compute_units = 0;

  auto fields() { return std::tie(id, name, compute_units); }
};

/// A stream, or a host thread if it has no device.
struct TrackRecord {
  Id device = none;
  std::string name;

  auto fields() { return std::tie(device, name); }
};

enum class RowKind : std::uint32_t {
  kernel,
  copy,     ///< Its detail is the direction, and its name the array's.
  function, ///< Its detail is "host" or "native".
  wait,     ///< Its detail is the cause, and its name the array's.
  region,
  compile, ///< Named like its kernel.
  array,   ///< All that have one name.
  memory   ///< All of a device's arrays.
};

/// A row's record is its `Totals`, and then this.
struct RowKey {
  RowKind kind = RowKind::kernel;
  Id device = none;
  Id region = none; ///< The one around a region or a wait.
  std::string name{};
  std::string detail{};          ///< A kernel's place in the source.
  std::uint64_t kernel_hash = 0; ///< Tells the instances of a template apart.

  auto fields() { return std::tie(kind, device, region, name, detail, kernel_hash); }
};

struct Amounts {
  double bytes = 0;
  double float32_operations = 0;
  double float64_operations = 0;
  contract::Basis operations = contract::Basis::counted;
  std::uint32_t is_known = 0;

  void add(const Amounts& more) {
    bytes += more.bytes;
    float32_operations += more.float32_operations;
    float64_operations += more.float64_operations;
    operations = operations < more.operations ? more.operations : operations;
    is_known |= more.is_known;
  }
};

/// By axis, the contiguous one first. What is not known is 0.
struct LaunchShape {
  std::uint16_t rank = 0;    ///< Of a loop. A grid has 0.
  std::uint16_t remarks = 0; ///< `contract::Remark`s.
  std::uint32_t registers = 0;
  std::array<std::uint64_t, 3> items{};
  std::array<std::uint64_t, 3> groups{};
  std::array<std::uint64_t, 3> threads{};
  std::uint64_t local_bytes = 0;
  double occupancy = 0;

  double count() const { return 1.0 * items[0] * items[1] * items[2]; }
};

struct Totals {
  std::uint64_t calls = 0;
  std::uint64_t timed = 0; ///< The calls that the times and the amounts are of.
  std::int64_t time = 0;
  std::int64_t least = 0;
  std::int64_t most = 0;
  Amounts amounts;
  LaunchShape shape; ///< Of the latest of the largest launches.
  std::uint64_t shapes_differ = 0;
  std::int64_t device_time = 0; ///< Of the work that was queued in a region.
  std::uint64_t compilations = 0;
  std::uint64_t peak_bytes = 0;

  /// Call it before `calls` grows.
  void add_shape(const LaunchShape& other) {
    if (calls != 0 && other.items != shape.items) shapes_differ = 1;
    if (other.count() >= shape.count()) shape = other;
  }

  void add_times(std::uint64_t count, std::int64_t sum, std::int64_t shortest,
                 std::int64_t longest) {
    if (count == 0) return;
    if (timed == 0 || shortest < least) least = shortest;
    if (longest > most) most = longest;
    time += sum;
    timed += count;
  }
};

struct SpanRecord {
  Id row = none;
  Id track = none;
  std::int64_t start = 0;
  std::int64_t length = -1; ///< Negative until a region ends.
  std::uint64_t ticket = 0; ///< On a stream.
};

/// Work on one stream that waits for work on another.
struct ArrowRecord {
  Id from_track = none;
  Id to_track = none;
  std::uint64_t from_ticket = 0;
  std::uint64_t to_ticket = 0;
};

} // namespace weft::detail::profiler

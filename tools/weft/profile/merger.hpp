#pragma once

#include "report.hpp"
#include "support/concat.hpp"
#include "support/serial.hpp"

#include <algorithm>
#include <set>

namespace weft::detail::tool::profile {

/// Adds the raw profiles of processes to a report.
class Merger {
public:
  explicit Merger(Report& report) : report_(report) {}

  /// Nothing if the process died before it had written that much. Throws if the file is foreign.
  static std::optional<profiler::ProcessRecord> process_in(std::string_view file) {
    if (file.size() < sizeof(profiler::FileHeader)) return std::nullopt;
    const auto header = take<profiler::FileHeader>(file);
    if (header.size <= sizeof header) return std::nullopt;
    if (header.magic != profiler::file_magic) throw std::runtime_error("it is no profile");
    if (header.version < 1 || header.version > profiler::format_version)
      throw std::runtime_error(concat("its format is version ", header.version,
                                      ", and this weft reads up to version ",
                                      profiler::format_version));
    take<profiler::RecordHeader>(file);
    return serial::decode<profiler::ProcessRecord>(file);
  }

  /// Throws at the first record that is damaged, and keeps those before it.
  void add(const profiler::ProcessRecord& process, std::string_view file) {
    report_.processes.push_back({process});
    header_ = take<profiler::FileHeader>(file);
    // The processes of one machine keep their shared clock. Machines go by the time of day.
    offset_ = offsets_.try_emplace(process.host, header_.wall_start - header_.start).first->second;
    origin_ = std::min(origin_, header_.start + offset_);
    report_.dropped_events += header_.dropped_events;
    if (header_.is_cut_short != 0)
      report_.warnings.push_back(concat("The profile of ", label_of(report_.processes.back()),
                                        " is incomplete: its scratch folder had no more room."));
    devices_ = tracks_ = rows_ = {};
    for (std::uint64_t left = header_.size - sizeof header_; left > 0;) {
      const auto record = take<profiler::RecordHeader>(file);
      add_record(record.kind, serial::take(file, record.size));
      left -= std::min<std::uint64_t>(left, sizeof record + record.size);
    }
  }

  void finish() {
    order_spans();
    join_arrows();
    for (const Row& row : report_.rows)
      if (row.kind == RowKind::compile) charge_kernel(row);
  }

private:
  template <class T> static T take(std::string_view& bytes) {
    T value;
    serial::take(bytes, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  static Id merged(const std::vector<Id>& ids, Id id) { return id == none ? none : ids.at(id); }

  void add_record(profiler::RecordKind kind, std::string_view bytes) {
    using profiler::RecordKind;
    if (kind == RecordKind::device) {
      add_device(serial::decode<profiler::DeviceRecord>(bytes));
    } else if (kind == RecordKind::track) {
      Track track{serial::decode<profiler::TrackRecord>(bytes),
                  static_cast<Id>(report_.processes.size() - 1)};
      track.device = merged(devices_, track.device);
      if (track.device != none) track.name = report_.devices[track.device].id + " " + track.name;
      tracks_.push_back(report_.tracks.size());
      report_.tracks.push_back(track);
    } else if (kind == RecordKind::row) {
      const auto totals = take<profiler::Totals>(bytes);
      add_row(serial::decode<profiler::RowKey>(bytes), totals);
    } else if (kind == RecordKind::span) {
      const auto span = take<profiler::SpanRecord>(bytes);
      const std::int64_t length = span.length >= 0 ? span.length : header_.last_seen - span.start;
      report_.spans.push_back({rows_.at(span.row), tracks_.at(span.track), span.start + offset_,
                               std::max<std::int64_t>(length, 0), span.ticket});
    } else if (kind == RecordKind::arrow) {
      const auto arrow = take<profiler::ArrowRecord>(bytes);
      arrows_.push_back({tracks_.at(arrow.from_track), tracks_.at(arrow.to_track),
                         arrow.from_ticket, arrow.to_ticket});
    }
  }

  void add_device(const profiler::DeviceRecord& device) {
    const auto [known, is_new] =
        device_ids_.try_emplace(serial::encode(device), report_.devices.size());
    if (is_new) report_.devices.push_back({device});
    devices_.push_back(known->second);
  }

  void add_row(profiler::RowKey key, const profiler::Totals& more) {
    key.device = merged(devices_, key.device);
    key.region = merged(rows_, key.region);
    const bool is_work = key.kind == RowKind::kernel || key.kind == RowKind::copy;
    if (key.kind > RowKind::memory || more.shape.rank > 3 ||
        (key.device == none && key.kind != RowKind::wait && key.kind != RowKind::region &&
         key.kind != RowKind::compile))
      throw std::runtime_error("a row makes no sense");
    const auto [known, is_new] = row_ids_.try_emplace(serial::encode(key), report_.rows.size());
    if (is_new) report_.rows.push_back({key, {}});
    rows_.push_back(known->second);

    Row& row = report_.rows[known->second];
    if (more.calls != 0) row.add_shape(more.shape);
    row.calls += more.calls;
    row.add_times(more.timed, more.time, more.least, more.most);
    row.amounts.add(more.amounts);
    row.shapes_differ |= more.shapes_differ;
    row.device_time += more.device_time;
    row.compilations += more.compilations;
    row.peak_bytes = std::max(row.peak_bytes, more.peak_bytes);
    if (is_work) report_.processes.back().device_time += more.time;
    if (key.kind == RowKind::wait) report_.processes.back().wait_time += more.time;
  }

  bool is_on_stream(const profiler::SpanRecord& span) const {
    return report_.tracks[span.track].device != none;
  }

  void order_spans() {
    std::ranges::sort(report_.spans, [](const auto& a, const auto& b) {
      if (a.track != b.track) return a.track < b.track;
      if (a.ticket != b.ticket) return a.ticket < b.ticket;
      return a.start != b.start ? a.start < b.start : a.length > b.length;
    });
    const profiler::SpanRecord* last = nullptr;
    for (profiler::SpanRecord& span : report_.spans) {
      span.start = std::max<std::int64_t>(span.start - origin_, 0);
      // A device's clock is tied to the host's better and better, which must not show as overlap.
      if (last != nullptr && last->track == span.track && is_on_stream(span))
        span.start = std::max(span.start, last->start + last->length);
      last = &span;
    }
  }

  /// An event has no span, so an arrow goes from the work before it to the work after it.
  void join_arrows() {
    const std::vector<profiler::SpanRecord>& spans = report_.spans;
    const auto first_from = [&](Id track, std::uint64_t ticket) -> std::size_t {
      return std::ranges::lower_bound(
                 spans, std::pair(track, ticket), {},
                 [](const auto& span) { return std::pair(span.track, span.ticket); }) -
             spans.begin();
    };
    std::set<std::pair<std::size_t, std::size_t>> seen;
    for (const profiler::ArrowRecord& arrow : arrows_) {
      const std::size_t after = first_from(arrow.from_track, arrow.from_ticket + 1);
      const std::size_t to = first_from(arrow.to_track, arrow.to_ticket);
      if (after != 0 && spans[after - 1].track == arrow.from_track && to != spans.size() &&
          spans[to].track == arrow.to_track && seen.emplace(after - 1, to).second)
        report_.arrows.push_back({after - 1, to});
    }
  }

  /// A kernel's plan is for no one device, and goes to the first.
  void charge_kernel(const Row& compile) {
    profiler::RowKey key = static_cast<const profiler::RowKey&>(compile);
    key.kind = RowKind::kernel;
    for (key.device = 0; key.device < report_.devices.size(); ++key.device) {
      const auto found = row_ids_.find(serial::encode(key));
      if (found == row_ids_.end() || (compile.device != none && compile.device != key.device))
        continue;
      report_.rows[found->second].compile_time += compile.time;
      report_.rows[found->second].compilations += compile.compilations;
      return;
    }
  }

  Report& report_;
  std::map<std::string, std::int64_t> offsets_; ///< By host, from its clock to the time of day.
  std::int64_t origin_ = INT64_MAX;
  std::map<std::string, Id> device_ids_;
  std::map<std::string, Id> row_ids_;
  std::vector<profiler::ArrowRecord> arrows_;

  // Of the process that is being added. The lists give the report's numbers for its own.
  profiler::FileHeader header_;
  std::int64_t offset_ = 0;
  std::vector<Id> devices_;
  std::vector<Id> tracks_;
  std::vector<Id> rows_;
};

} // namespace weft::detail::tool::profile

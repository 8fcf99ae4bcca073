/// The three outputs that are made of JSON: the summary, the trace, and the page.
#include "report.hpp"

#include <nlohmann/json.hpp>

namespace weft::detail::tool::profile {
namespace {

using Json = nlohmann::ordered_json;

/// Raised if a member changes its meaning or goes. New members do not raise it.
constexpr int json_version = 1;

#pragma clang diagnostic ignored "-Wc23-extensions"
constexpr unsigned char page_html[] = {
#embed "page.html"
};
constexpr unsigned char page_script[] = {
#embed "page.js"
};

/// Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

double seconds(double nanoseconds) { return nanoseconds / 1e9; }
template <class T> Json if_known(bool is_known, const T& value) {
  return is_known ? Json(value) : Json();
}

const char* name_of(contract::Basis basis) {
  if (basis == contract::Basis::counted) return "counted";
  return basis == contract::Basis::estimated ? "estimated" : "at_least";
}

const char* name_of(RowKind kind) {
  constexpr std::array names{"kernel", "copy",    "function", "wait",
                             "region", "compile", "array",    "memory"};
  return names.at(static_cast<std::size_t>(kind));
}

/// The contiguous axis comes last, as in the program.
Json extents(const std::array<std::uint64_t, 3>& by_axis, std::size_t rank) {
  return if_known(by_axis[0] != 0,
                  std::vector(by_axis.rend() - std::ptrdiff_t(rank), by_axis.rend()));
}

Json with_times(Json entry, const Row& row) {
  const bool timed = row.timed != 0;
  entry.update({{"calls", row.calls},
                {"timed_calls", row.timed},
                {"total_seconds", seconds(row.time)},
                {"mean_seconds", if_known(timed, seconds(1.0 * row.time / row.timed))},
                {"min_seconds", if_known(timed, seconds(row.least))},
                {"max_seconds", if_known(timed, seconds(row.most))}});
  return entry;
}

Json launch_of(const Row& kernel) {
  const profiler::LaunchShape& shape = kernel.shape;
  const std::size_t grid_rank = shape.items[2] > 1 ? 3 : shape.items[1] > 1 ? 2 : 1;
  const std::size_t rank = shape.rank != 0 ? shape.rank : grid_rank;
  return {{"kind", shape.rank != 0 ? "for_each" : "launch"},
          {"items", extents(shape.items, rank)},
          {"groups", extents(shape.groups, rank)},
          {"group_size", extents(shape.threads, rank)},
          {"varies", kernel.shapes_differ != 0},
          {"local_bytes", shape.local_bytes},
          {"registers", if_known(shape.registers != 0, shape.registers)},
          {"occupancy", if_known(shape.occupancy != 0, shape.occupancy)}};
}

Json kernel_of(const Report& report, const Row& kernel) {
  const profiler::Amounts& done = kernel.amounts;
  Json entry = with_times({{"name", kernel.name},
                           {"place", kernel.detail},
                           {"device", report.devices[kernel.device].id}},
                          kernel);
  entry.update(
      {{"share", report.share_of(kernel)},
       {"compile_seconds", seconds(kernel.compile_time)},
       {"compilations", kernel.compilations},
       {"launch", launch_of(kernel)},
       {"applied", contract::names_in(kernel.shape.remarks, contract::transformation_names)},
       {"held_back_by", contract::names_in(kernel.shape.remarks, contract::obstacle_names)},
       {"bytes", if_known(done.is_known != 0, Json{{"total", done.bytes}, {"basis", "estimated"}})},
       {"operations", if_known(done.is_known != 0, Json{{"float32", done.float32_operations},
                                                        {"float64", done.float64_operations},
                                                        {"basis", name_of(done.operations)}})},
       {"roofline", nullptr}});
  if (const std::optional<Standing> standing = report.standing_of(kernel))
    entry["roofline"] = {{"bound", standing->is_bound_by_memory ? "memory" : "compute"},
                         {"fraction", standing->fraction}};
  return entry;
}

Json entry_of(const Report& report, const Row& row) {
  const Json device = row.device != none ? Json(report.devices[row.device].id) : Json();
  const Json array = if_known(!row.name.empty(), row.name);
  const Json region = report.path_of(row.region);
  Json entry;
  switch (row.kind) {
  case RowKind::kernel: return kernel_of(report, row);
  case RowKind::copy:
    entry = with_times({{"kind", row.detail}, {"array", array}, {"device", device}}, row);
    entry["share"] = report.share_of(row);
    entry["bytes"] = {{"total", row.amounts.bytes}, {"basis", "counted"}};
    return entry;
  case RowKind::function: return with_times({{"kind", row.detail}, {"device", device}}, row);
  case RowKind::wait:
    return with_times({{"kind", row.detail}, {"array", array}, {"regions", region}}, row);
  case RowKind::region:
    entry = with_times({{"name", row.name}, {"regions", region}}, row);
    entry["device_seconds"] = seconds(row.device_time);
    return entry;
  default:
    return {
        {"name", array}, {"device", device}, {"count", row.calls}, {"peak_bytes", row.peak_bytes}};
  }
}

Json summary_of(const Report& report) {
  const bool exited = report.outcome.signal == 0;
  Json summary{{"format", "weft-profile"},
               {"version", json_version},
               {"command", report.command},
               {"exit_status", if_known(exited, report.outcome.status)},
               {"signal", if_known(!exited, report.outcome.signal)},
               {"elapsed_seconds", seconds(report.elapsed)},
               {"device_seconds", seconds(report.device_time())},
               {"compile_seconds", seconds(report.time_in(RowKind::compile))},
               {"wait_seconds", seconds(report.time_in(RowKind::wait))},
               {"dropped_events", report.dropped_events},
               {"warnings", report.warnings},
               {"processes", Json::array()},
               {"devices", Json::array()}};
  for (const Process& process : report.processes)
    summary["processes"].push_back({{"program", process.program},
                                    {"host", process.host},
                                    {"pid", process.pid},
                                    {"rank", if_known(process.rank >= 0, process.rank)},
                                    {"device_seconds", seconds(process.device_time)},
                                    {"wait_seconds", seconds(process.wait_time)}});
  for (const Device& device : report.devices) {
    Json entry{{"id", device.id}, {"name", device.name}, {"peak_bytes", 0}, {"roofline", nullptr}};
    if (const auto& roof = device.roofline)
      entry["roofline"] = {
          {"bytes_per_second", roof->bytes},
          {"float32_per_second", roof->float32_operations},
          {"float64_per_second", if_known(roof->float64_operations > 0, roof->float64_operations)}};
    summary["devices"].push_back(entry);
  }
  for (const Row* memory : report.rows_of(RowKind::memory))
    summary["devices"][memory->device]["peak_bytes"] = memory->peak_bytes;
  for (const auto& [member, kind] : {std::pair{"kernels", RowKind::kernel},
                                     {"copies", RowKind::copy},
                                     {"functions", RowKind::function},
                                     {"regions", RowKind::region},
                                     {"waits", RowKind::wait},
                                     {"arrays", RowKind::array}}) {
    Json& list = summary[member] = Json::array();
    for (const Row* row : report.rows_of(kind)) list.push_back(entry_of(report, *row));
  }
  return summary;
}

std::string microseconds(std::int64_t nanoseconds) {
  return std::to_string(nanoseconds / 1000) + "." +
         std::to_string(1000 + nanoseconds % 1000).substr(1);
}

std::string filled(std::string text, std::string_view gap, std::string_view filling) {
  return text.replace(text.find(gap), gap.size(), filling);
}

} // namespace

std::string as_json(const Report& report) { return dump(summary_of(report), 2) + "\n"; }

/// Chrome's trace event format. There are too many events to make a tree of them first.
std::string as_trace(const Report& report) {
  std::string events;
  const auto add = [&](const std::string& event) {
    events.append(events.empty() ? "\n" : ",\n").append(event);
  };
  // Processes on different machines may share a pid, so both kinds of id are the report's own.
  const auto thread_of = [&](Id track) { return report.processes.size() + 1 + track; };
  const auto at = [&](Id track, std::int64_t time) {
    return R"("pid":)" + std::to_string(report.tracks[track].process + 1) + R"(,"tid":)" +
           std::to_string(thread_of(track)) + R"(,"ts":)" + microseconds(time);
  };
  for (Id pid = 1; const Process& process : report.processes)
    add(dump({{"ph", "M"},
              {"name", "process_name"},
              {"pid", pid++},
              {"args", {{"name", label_of(process)}}}}));
  for (Id number = 0; const Track& track : report.tracks)
    add(dump({{"ph", "M"},
              {"name", "thread_name"},
              {"pid", track.process + 1},
              {"tid", thread_of(number++)},
              {"args", {{"name", track.name}}}}));

  std::vector<std::string> openings;
  for (const Row& row : report.rows) {
    Json event{{"ph", "X"}, {"name", label_of(row)}, {"cat", name_of(row.kind)}};
    if (row.kind == RowKind::kernel) event["args"] = {{"place", row.detail}};
    openings.emplace_back(dump(event)).back() = ',';
  }
  for (const profiler::SpanRecord& span : report.spans)
    add(openings[span.row] + at(span.track, span.start) + R"(,"dur":)" + microseconds(span.length) +
        "}");
  for (std::size_t id = 1; const Arrow& arrow : report.arrows) {
    const profiler::SpanRecord& from = report.spans[arrow.from];
    const profiler::SpanRecord& to = report.spans[arrow.to];
    const std::string flow = R"({"name":"wait","cat":"stream","id":)" + std::to_string(id++) + ",";
    // An end belongs to the slice around it, so each lies just inside its own.
    add(flow + R"("ph":"s",)" +
        at(from.track, from.start + std::min<std::int64_t>(from.length / 2, 1)) + "}");
    add(flow + R"("ph":"f","bp":"e",)" +
        at(to.track, to.start + std::min<std::int64_t>(to.length / 2, 1)) + "}");
  }
  return R"({"displayTimeUnit":"ns","otherData":{"format":"weft-trace","version":)" +
         std::to_string(json_version) + R"(},"traceEvents":[)" + events + "\n]}\n";
}

std::string as_page(const Report& report) {
  Json data{{"summary", summary_of(report)}, {"rows", Json::array()}, {"tracks", Json::array()}};
  for (const Row& row : report.rows)
    data["rows"].push_back({{"label", label_of(row)}, {"kind", name_of(row.kind)}});
  for (const Track& track : report.tracks)
    data["tracks"].push_back(
        {{"name", track.name}, {"process", label_of(report.processes[track.process])}});
  std::vector<std::int64_t> spans;
  for (const profiler::SpanRecord& span : report.spans)
    spans.insert(spans.end(), {span.row, span.track, span.start, span.length});
  std::vector<std::size_t> arrows;
  for (const Arrow& arrow : report.arrows) arrows.insert(arrows.end(), {arrow.from, arrow.to});
  data["spans"] = spans;
  data["arrows"] = arrows;

  // With no "<" in it, no name can end the element that holds it.
  std::string inert;
  for (const char letter : dump(data))
    if (letter == '<')
      inert += "\\u003c";
    else
      inert += letter;
  const std::string page = filled({std::begin(page_html), std::end(page_html)}, "@SCRIPT@",
                                  std::string(std::begin(page_script), std::end(page_script)));
  return filled(page, "@DATA@", inert);
}

} // namespace weft::detail::tool::profile

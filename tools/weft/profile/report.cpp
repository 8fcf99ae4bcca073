#include "report.hpp"

#include "merger.hpp"

#include <fstream>
#include <sstream>

namespace weft::detail::tool::profile {
namespace {

void add_regions(const std::multimap<Id, const Row*>& inside, Id outer, const Row* first,
                 std::vector<const Row*>& tree) {
  for (auto [region, end] = inside.equal_range(outer); region != end; ++region) {
    tree.push_back(region->second);
    add_regions(inside, static_cast<Id>(region->second - first), first, tree);
  }
}

} // namespace

Report read_report(const std::filesystem::path& folder) {
  struct Part {
    profiler::ProcessRecord process;
    std::string name;
    std::string bytes;
  };
  Report report;
  const auto guarded = [&](const std::string& name, const auto& read) {
    try {
      read();
    } catch (const std::exception& error) {
      report.warnings.push_back(
          concat("The raw profile ", name, " could not all be read: ", error.what(), "."));
    }
  };

  std::vector<Part> parts;
  std::error_code gone;
  for (const auto& entry : std::filesystem::directory_iterator(folder, gone)) {
    if (entry.path().extension() != profiler::file_extension) continue;
    std::ostringstream contents;
    contents << std::ifstream(entry.path(), std::ios::binary).rdbuf();
    Part part{{}, entry.path().filename(), std::move(contents).str()};
    guarded(part.name, [&] {
      const std::optional<profiler::ProcessRecord> process = Merger::process_in(part.bytes);
      if (process) parts.emplace_back(std::move(part)).process = *process;
    });
  }
  if (gone)
    report.warnings.push_back(
        concat("The scratch folder could not be read: ", gone.message(), "."));
  std::ranges::sort(
      parts, {}, [](const Part& part) { return std::pair(part.process.rank, part.process.pid); });

  Merger merger(report);
  for (const Part& part : parts) guarded(part.name, [&] { merger.add(part.process, part.bytes); });
  merger.finish();
  return report;
}

std::vector<const Row*> Report::rows_of(RowKind kind) const {
  std::vector<const Row*> found;
  for (const Row& row : rows)
    if (row.kind == kind && row.calls != 0) found.push_back(&row);
  std::ranges::sort(found, [](const Row* a, const Row* b) {
    return std::tie(a->time, a->peak_bytes, b) > std::tie(b->time, b->peak_bytes, a);
  });
  if (kind != RowKind::region) return found;
  std::multimap<Id, const Row*> inside;
  for (const Row* region : found) inside.emplace(region->region, region);
  found.clear();
  add_regions(inside, none, rows.data(), found);
  return found;
}

std::int64_t Report::time_in(RowKind kind) const {
  std::int64_t time = 0;
  for (const Row& row : rows) time += row.kind == kind ? row.time : 0;
  return time;
}

double Report::share_of(const Row& row) const {
  std::int64_t all = 0;
  for (const Process& process : processes) all += process.device_time;
  return all == 0 ? 0 : 1.0 * row.time / all;
}

std::optional<Standing> Report::standing_of(const Row& kernel) const {
  const std::optional<Roofline>& roof = devices[kernel.device].roofline;
  const profiler::Amounts& done = kernel.amounts;
  if (!roof || kernel.time == 0) return std::nullopt;
  const double moving = done.bytes / roof->bytes;
  const double computing =
      done.float32_operations / roof->float32_operations +
      (roof->float64_operations > 0 ? done.float64_operations / roof->float64_operations : 0);
  if (moving + computing == 0) return std::nullopt;
  return Standing{moving >= computing, 1e9 * std::max(moving, computing) / kernel.time};
}

std::vector<std::string> Report::path_of(Id region) const {
  std::vector<std::string> names;
  for (; region != none; region = rows[region].region) names.push_back(rows[region].name);
  std::ranges::reverse(names);
  return names;
}

std::string label_of(const Row& row) {
  const std::string array = row.name.empty() ? "" : " " + row.name;
  switch (row.kind) {
  case RowKind::copy:
    return row.detail + (row.detail == "device" || row.detail == "peer" ? " copy" : "") + array;
  case RowKind::function: return row.detail + " function";
  case RowKind::wait:
    return (row.detail == "read" || row.detail == "write" ? "wait to " : "wait for ") + row.detail +
           array;
  case RowKind::compile: return "compile " + row.name;
  default: return row.name;
  }
}

std::string label_of(const Process& process) {
  return concat(process.rank >= 0 ? concat("rank ", process.rank, ": ") : "", process.program, " (",
                process.pid, " on ", process.host, ")");
}

} // namespace weft::detail::tool::profile

/// The summary that `weft profile` prints.
#include "report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace weft::detail::tool::profile {
namespace {

using Cells = std::vector<std::string>;
constexpr std::size_t most_lines = 30;
constexpr const char* unknown = "-";

/// A name must not move the terminal's cursor.
std::string printable(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const bool starts_control =
        byte == 0xc2 && at + 1 < text.size() && (text[at + 1] & 0xe0) == 0x80;
    if (byte < ' ' || byte == 0x7f)
      plain += fmt::format("\\x{:02x}", byte);
    else if (starts_control)
      plain += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[++at]));
    else
      plain += text[at];
  }
  return plain;
}

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

/// The first `text_columns` are set to the left. With only its heading, there is no table.
std::string table(std::vector<Cells> lines, std::size_t text_columns) {
  if (lines.size() == 1) return "";
  const std::size_t hidden = lines.size() - std::min(lines.size(), most_lines + 1);
  lines.resize(lines.size() - hidden);
  std::vector<std::size_t> widths(lines[0].size());
  for (Cells& line : lines)
    for (std::size_t column = 0; column < line.size(); ++column)
      widths[column] = std::max(widths[column], width_of(line[column] = printable(line[column])));
  std::string text = "\n";
  for (const Cells& line : lines) {
    for (std::size_t column = 0; column < line.size(); ++column) {
      const std::string room(widths[column] - width_of(line[column]), ' ');
      text += (column < text_columns ? line[column] + room : room + line[column]) + "  ";
    }
    text.replace(text.find_last_not_of(' ') + 1, text.npos, "\n");
  }
  return hidden == 0 ? text
                     : text + fmt::format("and {} more, which --json and --html have\n", hidden);
}

/// To three digits, in the first of `units` that suits.
std::string scaled(double value, double step, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= step;
  const int decimals = unit == units.begin() || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f}{}", value, decimals, *unit);
}

std::string duration(double nanoseconds) {
  return scaled(nanoseconds, 1000, {" ns", " µs", " ms", " s"});
}
std::string bytes(double count) { return scaled(count, 1000, {" B", " kB", " MB", " GB", " TB"}); }
std::string operations(double count) {
  return scaled(count, 1000, {" FLOP", " kFLOP", " MFLOP", " GFLOP", " TFLOP"});
}
std::string percent(double share) {
  return fmt::format("{:.{}f}%", 100 * share, share < 0.0995 ? 1 : 0);
}
std::string known(std::uint64_t number) { return number == 0 ? unknown : std::to_string(number); }

Cells operator+(Cells left, const Cells& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

const Cells time_headings{"Calls", "Total", "Mean", "Least", "Most"};

Cells times_of(const Row& row) {
  if (row.timed == 0) return {std::to_string(row.calls), unknown, unknown, unknown, unknown};
  return {std::to_string(row.calls), duration(row.time), duration(1.0 * row.time / row.timed),
          duration(row.least), duration(row.most)};
}

std::string title_of(const Row& kernel) {
  return kernel.detail.empty() ? kernel.name : kernel.name + " (" + kernel.detail + ")";
}

/// The contiguous axis comes last, as in the program.
std::string extents(const std::array<std::uint64_t, 3>& by_axis, std::uint32_t least_rank) {
  std::string text = known(by_axis[0]);
  for (std::uint32_t axis = 1; axis < 3 && by_axis[0] != 0; ++axis)
    if (axis < least_rank || by_axis[axis] > 1 || by_axis[2] > 1)
      text.insert(0, std::to_string(by_axis[axis]) + "x");
  return text;
}

Cells launch_of(const Row& kernel) {
  const profiler::LaunchShape& shape = kernel.shape;
  return {extents(shape.items, shape.rank) + (kernel.shapes_differ != 0 ? "*" : ""),
          extents(shape.groups, 1),
          extents(shape.threads, 1),
          shape.local_bytes == 0 ? unknown : bytes(shape.local_bytes),
          known(shape.registers),
          shape.occupancy == 0 ? unknown : percent(shape.occupancy)};
}

Cells remarks_on(const Row& kernel) {
  const auto list = [&](const auto& known) {
    const std::vector<std::string_view> names = contract::names_in(kernel.shape.remarks, known);
    return names.empty() ? unknown : fmt::format("{}", fmt::join(names, ", "));
  };
  return {list(contract::transformation_names), list(contract::obstacle_names)};
}

Cells work_of(const Report& report, const Row& kernel) {
  const profiler::Amounts& done = kernel.amounts;
  if (done.is_known == 0 || kernel.time == 0) return {unknown, unknown, unknown, unknown, unknown};
  const double count = done.float32_operations + done.float64_operations;
  const char* mark = done.operations == contract::Basis::counted     ? ""
                     : done.operations == contract::Basis::estimated ? "~"
                                                                     : ">";
  const std::optional<Standing> standing = report.standing_of(kernel);
  return {"~" + bytes(done.bytes / kernel.timed), bytes(1e9 * done.bytes / kernel.time) + "/s",
          mark + operations(count / kernel.timed), operations(1e9 * count / kernel.time) + "/s",
          !standing ? unknown
                    : percent(standing->fraction) +
                          (standing->is_bound_by_memory ? " of memory" : " of compute")};
}

std::string kernel_tables(const Report& report) {
  const Cells first{"Kernel", "Device"};
  std::vector<Cells> times{first + time_headings + Cells{"Share", "Compile"}};
  std::vector<Cells> launches{
      first + Cells{"Items", "Groups", "Group size", "Local", "Registers", "Occupancy"}};
  std::vector<Cells> work{first + Cells{"Bytes a call", "Rate", "Operations", "Rate", "Roofline"}};
  std::vector<Cells> remarks{first + Cells{"Applied", "Held back by"}};
  bool any_differ = false;
  for (const Row* kernel : report.rows_of(RowKind::kernel)) {
    const Cells name{title_of(*kernel), report.devices[kernel->device].id};
    times.push_back(name + times_of(*kernel) +
                    Cells{percent(report.share_of(*kernel)), duration(kernel->compile_time)});
    launches.push_back(name + launch_of(*kernel));
    work.push_back(name + work_of(report, *kernel));
    if (kernel->shape.remarks != 0) remarks.push_back(name + remarks_on(*kernel));
    any_differ |= kernel->shapes_differ != 0;
  }
  if (times.size() == 1) return "";
  std::string text = table(times, 2) + table(launches, 2) +
                     (any_differ ? "* The largest of launches that differ.\n" : "") +
                     table(work, 2) +
                     "~ is estimated, > is a lower bound, and the rest is counted.\n";
  for (const Device& device : report.devices)
    if (const auto& roof = device.roofline)
      text += fmt::format(
          "Measured on {} ({}): {}/s, {}/s in float, {} in double.\n", printable(device.id),
          printable(device.name), bytes(roof->bytes), operations(roof->float32_operations),
          roof->float64_operations > 0 ? operations(roof->float64_operations) + "/s" : "none");
  return text + table(remarks, 4);
}

std::string other_tables(const Report& report) {
  const auto device = [&](const Row* row) { return report.devices[row->device].id; };
  std::vector<Cells> copies{Cells{"Copy", "Device"} + time_headings +
                            Cells{"Share", "Bytes", "Rate"}};
  for (const Row* copy : report.rows_of(RowKind::copy))
    copies.push_back(
        Cells{label_of(*copy), device(copy)} + times_of(*copy) +
        Cells{percent(report.share_of(*copy)), bytes(copy->amounts.bytes),
              copy->time == 0 ? unknown : bytes(1e9 * copy->amounts.bytes / copy->time) + "/s"});
  std::vector<Cells> functions{Cells{"Function", "Device"} + time_headings};
  for (const Row* function : report.rows_of(RowKind::function))
    functions.push_back(Cells{label_of(*function), device(function)} + times_of(*function));

  std::vector<Cells> regions{Cells{"Region"} + time_headings + Cells{"Device time"}};
  for (const Row* region : report.rows_of(RowKind::region))
    regions.push_back(
        Cells{std::string(2 * report.path_of(region->region).size(), ' ') + region->name} +
        times_of(*region) + Cells{duration(region->device_time)});
  std::vector<Cells> waits{Cells{"Host wait", "Region"} + time_headings};
  for (const Row* wait : report.rows_of(RowKind::wait))
    waits.push_back(
        Cells{label_of(*wait), wait->region == none ? unknown : report.rows[wait->region].name} +
        times_of(*wait));

  std::vector<Cells> memory{{"Arrays", "Device", "Made", "Peak"}};
  for (const RowKind kind : {RowKind::memory, RowKind::array})
    for (const Row* arrays : report.rows_of(kind))
      memory.push_back({kind == RowKind::memory ? "(all)"
                        : arrays->name.empty()  ? "(unnamed)"
                                                : arrays->name,
                        device(arrays), std::to_string(arrays->calls), bytes(arrays->peak_bytes)});
  std::vector<Cells> processes{{"Process", "Device time", "Waits"}};
  for (const Process& process : report.processes)
    if (report.processes.size() > 1)
      processes.push_back(
          {label_of(process), duration(process.device_time), duration(process.wait_time)});
  return table(copies, 2) + table(functions, 2) + table(regions, 1) + table(waits, 2) +
         table(memory, 2) + table(processes, 1);
}

} // namespace

std::string as_text(const Report& report) {
  std::string text = fmt::format("\nweft profile: {} {} after {}.\n", printable(report.command[0]),
                                 report.outcome.describe(), duration(report.elapsed));
  if (!report.processes.empty())
    text += fmt::format("Kernels and copies took {}, compiling {}, and the host waited for {}.\n",
                        duration(report.device_time()), duration(report.time_in(RowKind::compile)),
                        duration(report.time_in(RowKind::wait)));
  text += kernel_tables(report) + other_tables(report);
  if (!report.warnings.empty()) text += "\n";
  for (const std::string& warning : report.warnings) text += printable(warning) + "\n";
  return text;
}

} // namespace weft::detail::tool::profile

#include "runtime/report/report_buffer.hpp"

#include "runtime/core/observer.hpp"
#include "runtime/jit/kernel.hpp"
#include "support/concat.hpp"

#include <algorithm>
#include <cstring>

namespace weft::detail {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint64_t);
constexpr std::size_t print_header_words = sizeof(contract::PrintHeader) / word_bytes;

/// Reads what a later launch may be writing.
template <class T> T peek(T& value) {
  return std::atomic_ref(value).load(std::memory_order_relaxed);
}

bool can_print(const Kernel& kernel) {
  return std::ranges::any_of(kernel.plan().sites,
                             [](const contract::ReportSite& site) { return site.prints(); });
}

} // namespace

ReportBuffer::ReportBuffer(driver::Device& device, const Kernel& first)
    : capacity_words_(can_print(first) ? print_words : 0),
      memory_(device.allocate_host_visible(sizeof(contract::ReportHeader) +
                                           capacity_words_ * word_bytes)) {
  clear(capacity_words_);
}

contract::ReportHeader& ReportBuffer::header() const {
  return *static_cast<contract::ReportHeader*>(memory_->host());
}

std::uint64_t* ReportBuffer::words() const {
  return reinterpret_cast<std::uint64_t*>(&header() + 1);
}

bool ReportBuffer::accepts(const Kernel& kernel) const {
  return !closed_ && count_ < most_launches && (takes_prints() || !can_print(kernel));
}

ReportSlot ReportBuffer::claim(Ticket ticket, const Kernel& kernel, std::string_view name,
                               std::uint32_t serial) {
  if (count_ == launches_.size()) launches_.emplace_back();
  Launch& launch = launches_[count_];
  launch.ticket = ticket;
  launch.kernel = &kernel;
  launch.name = name;
  launch.serial = serial;
  return {memory_->address(), ++count_};
}

std::optional<KernelFailure> ReportBuffer::read(Ticket done, Prints& prints) {
  if (empty() || done < launches_.front().ticket) return std::nullopt;
  std::optional<KernelFailure> failure = read_failure(done);
  read_prints(done, prints);
  const bool written = peek(header().failed) != 0 || peek(header().used) != 0;
  if (done < last_ticket()) {
    closed_ = closed_ || written; // Later launches need a clear flag, and room.
  } else if (written) {
    prints.dropped += header().dropped;
    clear(std::min<std::uint64_t>(header().used, capacity_words_));
  } else {
    count_ = 0;
  }
  return failure;
}

const ReportBuffer::Launch* ReportBuffer::finished_launch(std::uint32_t& tag, Ticket done) const {
  const std::uint32_t seen = peek(tag);
  if (seen == 0 || seen > count_ || launches_[seen - 1].ticket > done) return nullptr;
  return &launches_[seen - 1];
}

std::optional<KernelFailure> ReportBuffer::read_failure(Ticket done) {
  const Launch* launch = failure_read_ ? nullptr : finished_launch(header().failed_tag, done);
  if (launch == nullptr) return std::nullopt;
  failure_read_ = true;
  std::string message = concat("weft: ", launch->kernel->title(launch->name), " failed");
  const auto& sites = launch->kernel->plan().sites;
  if (header().failed_site < sites.size()) {
    const contract::ReportSite& site = sites[header().failed_site];
    std::string text = site.text;
    for (Observer* observer : Observers::active())
      observer->explain_failure(launch->serial, site, header(), text);
    message += concat(":\n  ", text);
    if (!site.place.empty()) message += concat("\n    ", site.place);
    for (Observer* observer : Observers::active())
      observer->on_failure(*launch->kernel, site, message);
  }
  return KernelFailure{launch->ticket, std::move(message),
                       static_cast<std::size_t>(&launches_[count_ - 1] - launch)};
}

void ReportBuffer::read_prints(Ticket done, Prints& prints) {
  while (words_read_ + print_header_words <= capacity_words_) {
    std::uint64_t* first = words() + words_read_;
    auto& print = *reinterpret_cast<contract::PrintHeader*>(first);
    const Launch* launch = finished_launch(print.tag, done);
    if (launch == nullptr) return;
    const auto& sites = launch->kernel->plan().sites;
    if (print.site >= sites.size() || print.words < print_header_words ||
        print.words > capacity_words_ - words_read_)
      return;
    prints.add(sites[print.site], {first + print_header_words, first + print.words});
    words_read_ += print.words;
  }
}

void ReportBuffer::clear(std::size_t used_words) {
  std::memset(words(), 0, used_words * word_bytes);
  header() = {.capacity = capacity_words_};
  for (Observer* observer : Observers::active()) observer->on_report_buffer(header());
  count_ = 0;
  words_read_ = 0;
  failure_read_ = closed_ = false;
}

} // namespace weft::detail

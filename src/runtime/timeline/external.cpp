#include "runtime/timeline/external.hpp"

#include "runtime/timeline/stream_state.hpp"

#include <weft/detail/external_work.hpp>

namespace weft::detail {

std::span<const std::shared_ptr<ExternalWork>> external_work_of(const Command& command) {
  if (const auto* external = std::get_if<command::External>(&command)) return {&external->work, 1};
  if (const auto* replay = std::get_if<command::Replay>(&command)) return replay->external;
  return {};
}

void prepare_external(Point point, std::span<const std::shared_ptr<ExternalWork>> works) {
  const Point before{point.stream, point.ticket - 1};
  std::exception_ptr first_error;
  // Each is prepared even if another throws, so that each can tell of a failure.
  for (const std::shared_ptr<ExternalWork>& work : works) try {
      std::exception_ptr upstream;
      if (work->traits.checks_inputs && Outcomes::may_fail(before, work->traits.alarm.get())) {
        before.stream->wait_until_done(before.ticket);
        upstream = Outcomes::find_failure(before);
      }
      work->prepare(upstream);
    } catch (...) {
      if (!first_error) first_error = std::current_exception();
    }
  if (first_error) std::rethrow_exception(first_error);
  for (const std::shared_ptr<ExternalWork>& work : works)
    if (work->traits.answers_to_alarm) Outcomes::watch(point, work->traits.alarm);
}

} // namespace weft::detail

#pragma once

#include "array.hpp"
#include "graphs.hpp"
#include "streams.hpp"
#include "waiting.hpp"

#include <algorithm>

namespace weft::detail::python {

/// Calls `work` without the GIL, and with the current stream of the first array's device. The
/// others may be null.
template <class Work> void submit(std::initializer_list<const Array*> arrays, const Work& work) {
  const Stream stream = current_stream((*arrays.begin())->view.device());
  {
    const Unlocked unlocked;
    work(stream);
  }
  if (std::ranges::any_of(
          arrays, [](const Array* array) { return array != nullptr && note_queued(*array); }))
    synchronize(stream);
}

} // namespace weft::detail::python

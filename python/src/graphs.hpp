#pragma once

#include "array.hpp"

namespace weft::detail::python {

/// Notes that work on `array` has been queued, and returns whether it must finish before Python
/// goes on. In a capture it need not, and the graph keeps the array's memory instead.
bool note_queued(const Array& array);

void bind_graphs(nb::module_& module);

} // namespace weft::detail::python

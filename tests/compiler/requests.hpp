#pragma once

#include "records.hpp"

#include "compiler/pipeline.hpp"

#include <weft/detail/kernel.hpp>

namespace weft::detail::compiler::test {

/// For the tuned variant of a body with these parameters.
template <class... Indices, class Body>
contract::CompileRequest request_for(const Body& /*body*/, const contract::TargetSpec& target) {
  const contract::Record record = record_at(site_of<Body, Indices...>()->record);
  return tuned(analyse({.record = record}), target);
}

} // namespace weft::detail::compiler::test

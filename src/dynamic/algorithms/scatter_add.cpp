#include "dynamic/algorithms/checks.hpp"
#include "dynamic/algorithms/working.hpp"

#include <weft/algorithm/scatter_add.hpp>

namespace weft::detail::dynamic {

using namespace algorithms;

void scatter_add(const Stream& stream, const Array& out, const Array& indices,
                 const Array& values) {
  const Checks checks{"scatter_add", stream};
  checks.input({"values", values});
  checks.ordered({"values", values});
  checks.type({"values", values}, widened(values.type));
  checks.output({"out", out}, values.type);
  checks.input({"indices", indices});
  checks.type({"indices", indices}, Type::int64);
  for (const Named& each : {Named{"out", out}, Named{"indices", indices}, Named{"values", values}})
    checks.rank(each, 1);
  with_wide_ordered(values.type, [&]<class T>(std::type_identity<T>) {
    weft::scatter_add(stream, out.as<T>(), indices.as<const Index>(), values.as<const T>());
  });
}

} // namespace weft::detail::dynamic

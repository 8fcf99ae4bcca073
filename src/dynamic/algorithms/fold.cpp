#include "dynamic/algorithms/fold.hpp"

#include "dynamic/algorithms/working.hpp"
#include "dynamic/elements.hpp"

#include <weft/algorithm/axis.hpp>

namespace weft::detail::dynamic::algorithms {
namespace {

bool is_arithmetic(Reduction reduction) {
  return reduction == Reduction::sum || reduction == Reduction::product;
}

struct WholeFold {
  const Stream& stream;
  Reduction reduction;
  const Array& x;
  const Array& out;

  /// Reads elements of type `E`, and combines them as `T`, which stands for `type`.
  template <class E, class T> void run(Type type) const {
    const Array result = room_for(stream, out, type);
    const Combine combine(reduction, x.type);
    const auto values = elements_as<T>(x.as<const E>());
    if (uses_groups(stream))
      fold_twice<GroupFold, KeepTotal>(stream, values, x.size(), Running<T>{}, combine,
                                       result.as<T>(), name_of(reduction));
    else
      fold_twice<ThreadFold, KeepTotal>(stream, values, x.size(), Running<T>{}, combine,
                                        result.as<T>(), name_of(reduction));
    deliver(stream, result, out);
  }
};

/// Reads elements of type `E`, and combines them as `T`, which stands for `type`.
template <class E, class T>
void fold_middle_as(const Stream& stream, Reduction reduction, const Array& x, Type type,
                    const Array& out) {
  const Array result = out.is_contiguous() ? room_for(stream, out, type)
                                           : Array::allocate(stream, type, out.extents());
  const Array lines = view_of(x, 0, {x.shape[0], x.shape[2], x.shape[1]},
                              {x.strides[0], x.strides[2], x.strides[1]});
  // The lines that lie side by side must be those of the second dimension.
  const Array along =
      x.shape[2] > 1 ? lines
                     : view_of(x, 0, {1, x.shape[0], x.shape[1]}, {0, x.strides[0], x.strides[1]});
  fold_lines(name_of(reduction), stream, along.as<const E, 3>(),
             view_of(result, 0, {result.size()}, {1}).as<T>(), Running<T>{},
             Combine(reduction, x.type));
  deliver(stream, result, out);
}

} // namespace

void fold_all(const Stream& stream, Reduction reduction, const Array& x, const Array& out) {
  const WholeFold fold{stream, reduction, x, out};
  switch (x.type) {
  case Type::boolean:
  case Type::uint8:
    return is_arithmetic(reduction) ? fold.run<std::uint8_t, std::int64_t>(Type::int64)
                                    : fold.run<std::uint8_t, std::uint8_t>(x.type);
  case Type::int8: return fold.run<std::int8_t, std::int64_t>(Type::int64);
  case Type::int16: return fold.run<std::int16_t, std::int64_t>(Type::int64);
  case Type::uint16: return fold.run<std::uint16_t, std::int64_t>(Type::int64);
  case Type::uint32: return fold.run<std::uint32_t, std::int64_t>(Type::int64);
  case Type::float16: return fold.run<Half, float>(Type::float32);
  case Type::bfloat16: return fold.run<BFloat16, float>(Type::float32);
  default: break;
  }
  if (x.type == Type::int32 && is_arithmetic(reduction))
    return fold.run<std::int32_t, std::int64_t>(Type::int64);
  with_wide(x.type, [&]<class T>(std::type_identity<T>) { fold.run<T, T>(x.type); });
}

void fold_middle(const Stream& stream, Reduction reduction, const Array& x, const Array& out) {
  const Array wide = converted(stream, x, x.type == Type::uint32 ? Type::int64 : widened(x.type));
  if (wide.type == Type::int32 && is_arithmetic(reduction))
    return fold_middle_as<std::int32_t, std::int64_t>(stream, reduction, wide, Type::int64, out);
  with_wide(wide.type, [&]<class T>(std::type_identity<T>) {
    fold_middle_as<T, T>(stream, reduction, wide, wide.type, out);
  });
}

} // namespace weft::detail::dynamic::algorithms

#include "runtime/blas/libraries.hpp"
#include "runtime/jit/settings.hpp"

#include <weft/detail/external_work.hpp>

namespace weft::detail {
namespace {

/// A library takes up to a second to open, which smaller products would seldom earn back.
constexpr double least_products_on_gpu = 1 << 30;
/// The CPU's is called for each matrix of a stack.
constexpr double least_products_on_cpu = 1 << 24;

class LibraryProduct final : public ExternalWork {
public:
  LibraryProduct(Blas& blas, const Gemm& product)
      : ExternalWork({.alarm = nullptr, .may_hold_caller = true}), blas_(blas), product_(product) {}

  void prepare(const std::exception_ptr& /*upstream*/) override {}
  void queue(void* stream) override { blas_.multiply(product_, stream); }

private:
  Blas& blas_;
  Gemm product_;
};

} // namespace

bool multiply_by_blas(const Stream& stream, BlasType factors, BlasType result, const RawView& a,
                      const RawView& b, const RawView& c) {
  const std::optional<Gemm> product = Gemm::of(factors, result, a, b, c);
  if (!product) return false;
  const bool is_cpu = stream.device().info().kind == DeviceKind::cpu;
  const double each = 1.0 * product->m * product->n * product->k;
  // A graph would keep the library's workspace, and a check cannot look into it.
  if ((is_cpu ? each < least_products_on_cpu : each * product->count < least_products_on_gpu) ||
      is_capturing() || wanted_checks() != contract::Checks::none)
    return false;
  Blas* blas = Blas::of(stream.device());
  if (blas == nullptr || !blas->takes(factors)) return false;

  const Reads read{{span_of(a), span_of(b)}};
  const Writes written{{span_of(c)}};
  if (is_cpu)
    stream.enqueue(read, written, [blas, product] { blas->multiply(*product, nullptr); });
  else
    queue_external(stream, read, written, std::make_shared<LibraryProduct>(*blas, *product));
  return true;
}

} // namespace weft::detail

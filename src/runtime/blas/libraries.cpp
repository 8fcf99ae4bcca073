#include "runtime/blas/libraries.hpp"

#include "contract/interop.hpp"
#include "drivers/library.hpp"
#include "support/concat.hpp"
#include "support/growing_list.hpp"
#include "support/setting.hpp"

#include <weft/detail/external_work.hpp>
#include <weft/error.hpp>

#include <pthread.h>

#include <mutex>

namespace weft::detail {
namespace {

using Names = contract::Interop::Blas;

/// Some builds take only one call at a time, and each call uses all cores anyway.
constinit std::mutex host_blas_mutex;

class HostBlas final : public Blas {
public:
  /// A stream must not need the loader, so all is looked up here.
  explicit HostBlas(driver::Library library) {
    library.look_up(in_float_, "cblas_sgemm");
    library.look_up(in_double_, "cblas_dgemm");
    // The library stops its threads before a fork, and would wait for ever for one that is busy.
    // This handler is the newer, and so runs first.
    static constinit std::atomic_flag is_guarded;
    const auto unlock = [] { host_blas_mutex.unlock(); };
    if (!is_guarded.test_and_set()) pthread_atfork([] { host_blas_mutex.lock(); }, unlock, unlock);
  }

  bool takes(BlasType factors) const override {
    return factors == BlasType::float32 ? in_float_ != nullptr
                                        : factors == BlasType::float64 && in_double_ != nullptr;
  }

  void multiply(const Gemm& product, void* /*stream*/) override {
    if (product.factors == BlasType::float32) return call(in_float_, product);
    call(in_double_, product);
  }

private:
  template <class T>
  using Entry = void(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int);

  template <class T> static void call(Entry<T>* gemm, const Gemm& product) {
    constexpr int column_major = 102;
    constexpr int as_stored = 111;
    const auto& [a, b, c] = std::tie(product.a, product.b, product.c);
    for (int number = 0; number < product.count; ++number) {
      const auto at = [&](const Gemm::Matrix& stack) {
        return static_cast<T*>(stack.data) + stack.stride * number;
      };
      const std::lock_guard lock(host_blas_mutex);
      gemm(column_major, as_stored + int{a.is_transposed}, as_stored + int{b.is_transposed},
           product.m, product.n, product.k, 1, at(a), a.leading, at(b), b.leading, 0, at(c),
           c.leading);
    }
  }

  Entry<float>* in_float_ = nullptr;
  Entry<double>* in_double_ = nullptr;
};

/// cuBLAS, or a library with its interface.
class GpuBlas final : public Blas {
public:
  GpuBlas(driver::Library library, const Names& names)
      : library_(std::move(library)), names_(names) {}

  /// With the device's context current.
  bool open() {
    auto* create = entry<int(void**)>(concat("Create", names_.suffix));
    set_stream_ = entry<int(void*, void*)>(concat("SetStream", names_.suffix));
    if (create == nullptr || set_stream_ == nullptr || create(&handle_) != 0) return false;
    // Otherwise it may add partial sums in half precision.
    constexpr int keep_precision = 16;
    auto* set_mode = entry<int(void*, int)>("SetMathMode");
    if (names_.has_mixed_types && set_mode != nullptr && set_mode(handle_, keep_precision) == 0)
      mixed_ = entry<Mixed>("GemmStridedBatchedEx");
    in_float_ = entry<Plain>("SgemmStridedBatched");
    in_double_ = entry<Plain>("DgemmStridedBatched");
    return true;
  }

  bool takes(BlasType factors) const override {
    const bool is_half = factors == BlasType::half || factors == BlasType::bfloat16;
    return is_half ? mixed_ != nullptr : plain_for(factors) != nullptr;
  }

  void multiply(const Gemm& product, void* stream) override {
    const auto& [a, b, c] = std::tie(product.a, product.b, product.c);
    const int a_form = names_.as_stored + int{a.is_transposed};
    const int b_form = names_.as_stored + int{b.is_transposed};
    const std::lock_guard lock(mutex_);
    check(set_stream_(handle_, stream));
    if (Plain* gemm = plain_for(product.factors))
      return check(gemm(handle_, a_form, b_form, product.m, product.n, product.k, product.one(),
                        a.data, a.leading, a.stride, b.data, b.leading, b.stride, Gemm::zero(),
                        c.data, c.leading, c.stride, product.count));
    constexpr int sums_in_float = 68;
    constexpr int any_algorithm = -1;
    const int factors = number_of(product.factors);
    check(mixed_(handle_, a_form, b_form, product.m, product.n, product.k, product.one(), a.data,
                 factors, a.leading, a.stride, b.data, factors, b.leading, b.stride, Gemm::zero(),
                 c.data, number_of(product.result), c.leading, c.stride, product.count,
                 sums_in_float, any_algorithm));
  }

private:
  using Plain = int(void*, int, int, int, int, int, const void*, const void*, int, long long,
                    const void*, int, long long, const void*, void*, int, long long, int);
  using Mixed = int(void*, int, int, int, int, int, const void*, const void*, int, int, long long,
                    const void*, int, int, long long, const void*, void*, int, int, long long, int,
                    int, int);

  /// Its `cudaDataType`.
  static int number_of(BlasType type) {
    return type == BlasType::half ? 2 : type == BlasType::bfloat16 ? 14 : 0;
  }

  template <class Function> Function* entry(const std::string& name) const {
    return reinterpret_cast<Function*>(library_.find(concat(names_.prefix, name).c_str()));
  }
  Plain* plain_for(BlasType type) const {
    return type == BlasType::float32 ? in_float_ : type == BlasType::float64 ? in_double_ : nullptr;
  }

  void check(int status) const {
    if (status != 0)
      throw Error(concat("weft: matmul failed in ", names_.prefix, ", with status ", status,
                         ". WEFT_BLAS=0 makes it use Weft's own kernels."));
  }

  driver::Library library_;
  const Names& names_;
  void* handle_ = nullptr;
  int (*set_stream_)(void*, void*) = nullptr;
  Plain* in_float_ = nullptr;
  Plain* in_double_ = nullptr;
  Mixed* mixed_ = nullptr;
  std::mutex mutex_;
};

/// One that the program has loaded for itself comes first.
std::optional<driver::Library> open_library(const Names& names) {
  for (const bool must_be_loaded : {true, false})
    for (const char* file : names.files)
      if (file != nullptr && (!must_be_loaded || driver::Library::is_loaded(file)))
        if (driver::Library library({file}); library.failure().empty()) return library;
  return std::nullopt;
}

std::unique_ptr<Blas> open_for(Device device) {
  const std::string_view wanted = setting("WEFT_BLAS");
  if (!wanted.empty() && wanted != "0" && wanted != "1")
    throw UsageError(concat("weft: WEFT_BLAS is \"", wanted, "\", but it must be 0 or 1."));
  const Names& names = interop_of(device).blas;
  std::optional<driver::Library> library = wanted == "0" ? std::nullopt : open_library(names);
  if (!library) return nullptr;
  if (device.info().kind == DeviceKind::cpu) return std::make_unique<HostBlas>(std::move(*library));
  auto blas = std::make_unique<GpuBlas>(std::move(*library), names);
  bool is_open = false;
  with_private_queue(device, [&](void*) { is_open = blas->open(); });
  return is_open ? std::move(blas) : nullptr;
}

} // namespace

Blas* Blas::of(Device device) {
  static constinit GrowingList<std::pair<Device, std::unique_ptr<Blas>>> known;
  for (const auto& [owner, blas] : known)
    if (owner == device) return blas.get();
  // Threads that race each open their own, since a lock could wait for the loader's.
  return known.add(device, open_for(device)).second.get();
}

} // namespace weft::detail

#include "exports.hpp"

#include "dlpack.hpp"
#include "errors.hpp"
#include "interop.hpp"
#include "submit.hpp"
#include "support/concat.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

namespace weft::detail::python {
namespace {

using namespace nb::literals;
using Pair = std::pair<int, int>;

bool is_on_host(const Array& array) { return array.view.device().info().kind == DeviceKind::cpu; }

[[noreturn]] void refuse(const std::string& why) {
  throw nb::buffer_error(concat("weft: ", why).c_str());
}

/// Another library's hold on an array. On the host, it starts once Weft's work is done.
struct Hold {
  explicit Hold(const Array& held) : array(held) {
    if (!is_on_host(array)) return;
    await_host_access(array, true);
    // It waits for nothing by now, but raises the failures of the kernels that wrote the array.
    open_mapping(array.view.raw(), 1, false);
    array.sharing->add_host_view();
  }
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() {
    if (is_on_host(array)) array.sharing->drop_host_view();
  }

  Array array;
};

Pair place_of(const Array& array) { return dlpack_place_of(array.view.device()); }

/// Orders the consumer's stream after Weft's work, and after whatever is on the current stream.
void hand_over(const Array& array, std::intptr_t number) {
  const Device device = array.view.device();
  const std::intptr_t standard = interop_of(device).default_stream;
  if (number < 0 || (number <= 2 && number != standard && (standard == 0 || number == 0)))
    throw nb::value_error(
        concat("weft: `stream` is ", number, ", which DLPack does not allow on ", device.id(), ".")
            .c_str());
  void* native = number == standard ? nullptr : reinterpret_cast<void*>(number);
  if (array.sharing->is_seen_on_gpu()) Stream::adopt(device, native).join({current_stream(device)});
  array.sharing->lend_to_stream(array.view, native);
}

template <class Managed> nb::object capsule_of(const Array& array, Managed managed) {
  struct Export : Managed {
    Hold hold;
  };
  auto exported = std::unique_ptr<Export>(new Export{managed, Hold(array)});
  dynamic::Array& view = exported->hold.array.view;
  const Pair place = place_of(array);
  exported->tensor = {view.data,         {place.first, place.second},
                      view.rank,         dlpack::dtype_of(view.type),
                      view.shape.data(), view.strides.data()};
  exported->deleter = [](Managed* self) { delete static_cast<Export*>(self); };
  PyObject* capsule =
      PyCapsule_New(static_cast<Managed*>(exported.get()), Managed::name, [](PyObject* self) {
        // A consumer that takes the tensor renames the capsule.
        if (PyCapsule_IsValid(self, Managed::name) == 0) return;
        const nb::error_scope kept;
        auto* unused = static_cast<Managed*>(PyCapsule_GetPointer(self, Managed::name));
        unused->deleter(unused);
      });
  if (capsule == nullptr) throw nb::python_error();
  static_cast<void>(exported.release()); // NOLINT(bugprone-unused-return-value)
  return nb::steal(capsule);
}

nb::object export_tensor(const Array& source, std::optional<std::intptr_t> stream,
                         std::optional<Pair> max_version, std::optional<Pair> dl_device,
                         std::optional<bool> copies) {
  const Device home = source.view.device();
  const bool moves = dl_device && *dl_device != place_of(source);
  if (moves && dl_device->first != static_cast<int>(contract::DlpackDevice::cpu))
    refuse(concat("__dlpack__ can move an array from ", home.id(), " only to the CPU."));
  if (moves && copies == false)
    refuse(concat("an array on ", home.id(), " cannot reach the CPU with copy=False."));
  if (!moves && !is_on_host(source) && !interop_of(home).shares_streams)
    refuse(concat("an array on ", home.id(), " cannot be shared through DLPack. Use its numpy()."));

  const bool is_copy = moves || copies == true;
  const Array array = is_copy ? copy_of(source, moves ? host_device() : home) : source;
  if (is_on_host(array) && stream && *stream != -1)
    throw nb::value_error("weft: `stream` must be None for an array on the CPU.");
  if (!is_on_host(array) && stream == -1)
    array.sharing->lend_without_order();
  else if (!is_on_host(array))
    hand_over(array, stream.value_or(interop_of(home).default_stream));

  using dlpack::Versioned;
  if (max_version && max_version->first >= 1)
    return capsule_of(array,
                      Versioned{.flags = (array.view.is_writable ? 0U : Versioned::read_only) |
                                         (is_copy ? Versioned::copied : 0U)});
  if (!array.view.is_writable)
    refuse("a read-only array needs DLPack 1, since older versions cannot say that it is.");
  return capsule_of(array, dlpack::Unversioned{});
}

nb::dict cuda_interface(const Array& array) {
  const dynamic::Array& view = array.view;
  const dynamic::TypeInfo& type = info_of(view.type);
  if (!interop_of(view.device()).has_cuda_interface || view.type == dynamic::Type::bfloat16)
    throw nb::attribute_error(concat("weft: an array of ", type.name, " on ", view.device().id(),
                                     " has no __cuda_array_interface__.")
                                  .c_str());
  // PyTorch ignores the interface's stream, so nothing is left for a consumer to wait for.
  await_host_access(array, true);
  array.sharing->lend_without_order();
  nb::dict dict;
  dict["version"] = 3;
  dict["shape"] = tuple_of(view.extents());
  dict["strides"] = view.is_contiguous()
                        ? nb::none()
                        : nb::object(tuple_of(view.steps(), static_cast<Index>(type.size)));
  dict["typestr"] =
      concat(type.size == 1 ? "|" : "<",
             dlpack::kind_letters.substr(static_cast<std::size_t>(type.kind), 1), type.size);
  dict["data"] = nb::make_tuple(view.size() == 0 ? 0 : reinterpret_cast<std::uintptr_t>(view.data),
                                !view.is_writable);
  dict["stream"] = nb::none();
  return dict;
}

struct Buffer {
  explicit Buffer(const Array& array) : hold(array) {}

  Hold hold;
  std::array<Py_ssize_t, max_rank> strides{};
};

void fill_buffer(const Array& array, Py_buffer& buffer, int flags) {
  constexpr std::array<const char*, dynamic::types.size()> formats{
      "?", "b", "h", "i", "l", "B", "H", "I", "L", "e", nullptr, "f", "d", "Zf", "Zd"};
  const auto asks = [&](int wanted) { return (flags & wanted) == wanted; };
  const char* format = formats.at(static_cast<std::size_t>(array.view.type));
  if (!is_on_host(array))
    refuse(concat("an array on ", array.view.device().id(), " has no buffer. Use its numpy()."));
  if (format == nullptr) refuse("the buffer protocol has no bfloat16.");
  if (asks(PyBUF_WRITABLE) && !array.view.is_writable) refuse("the array is read-only.");

  auto state = std::make_unique<Buffer>(array);
  dynamic::Array& view = state->hold.array.view;
  const auto size = static_cast<Py_ssize_t>(info_of(view.type).size);
  for (int dim = 0; dim < view.rank; ++dim) state->strides.at(dim) = view.strides.at(dim) * size;
  buffer = {.buf = view.data,
            .len = view.size() * size,
            .itemsize = size,
            .readonly = view.is_writable ? 0 : 1,
            .ndim = view.rank,
            .format = asks(PyBUF_FORMAT) ? const_cast<char*>(format) : nullptr,
            .shape = view.shape.data(),
            .strides = state->strides.data()};
  const char order = !asks(PyBUF_STRIDES) || asks(PyBUF_C_CONTIGUOUS) ? 'C'
                     : asks(PyBUF_F_CONTIGUOUS)                       ? 'F'
                     : asks(PyBUF_ANY_CONTIGUOUS)                     ? 'A'
                                                                      : '\0';
  if (order != '\0' && PyBuffer_IsContiguous(&buffer, order) == 0)
    refuse("the array's elements do not lie side by side in the order that was asked for.");
  if (!asks(PyBUF_STRIDES)) buffer.strides = nullptr;
  if (!asks(PyBUF_ND)) {
    buffer.shape = nullptr;
    buffer.ndim = 1;
  }
  buffer.internal = state.release();
}

int get_buffer(PyObject* self, Py_buffer* buffer, int flags) {
  buffer->obj = nullptr;
  try {
    nb::object source = nb::borrow(self);
    // A write to what `np.asarray` makes of a scalar must not change it.
    if (is_on_host(nb::cast<const Array&>(source)) && nb::cast<bool>(source.attr("_is_scalar")))
      source = source.attr("copy")();
    fill_buffer(nb::cast<const Array&>(source), *buffer, flags);
    buffer->obj = source.release().ptr();
    return 0;
  } catch (...) {
    set_buffer_error();
    return -1;
  }
}

void release_buffer(PyObject* /*self*/, Py_buffer* buffer) {
  delete static_cast<Buffer*>(buffer->internal);
}

} // namespace

const PyType_Slot buffer_slots[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)},
                                    {Py_bf_releasebuffer, reinterpret_cast<void*>(release_buffer)},
                                    {0, nullptr}};

void bind_exports(nb::class_<Array>& type) {
  type.def("__dlpack__", export_tensor, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none(),
           "A DLPack capsule, whose `stream` waits for the work on this array.")
      .def("__dlpack_device__", place_of, "DLPack's type and number for its device.")
      .def_prop_ro("__cuda_array_interface__", cuda_interface);
}

} // namespace weft::detail::python

#include "session.hpp"

#include <algorithm>
#include <bit>

#include "core/require.hpp"
#include "core/views.hpp"
#include "gridstride/streams.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::python {
namespace {

struct Dtype {
  std::string_view name;
  nb::dlpack::dtype_code code;
  Element element;

  [[nodiscard]] nb::dlpack::dtype dlpack() const {
    return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(element)), 1};
  }
};

using enum nb::dlpack::dtype_code;
constexpr auto dtypes = std::to_array<Dtype>({{"float32", Float, Element::f32},
                                              {"float64", Float, Element::f64},
                                              {"complex64", Complex, Element::c64},
                                              {"complex128", Complex, Element::c128},
                                              {"int32", Int, Element::i32},
                                              {"int64", Int, Element::i64},
                                              {"uint32", UInt, Element::u32},
                                              {"uint64", UInt, Element::u64},
                                              {"uint8", UInt, Element::u8},
                                              {"bool", Bool, Element::u8}});

template <class Key, class Projection>
const Dtype& dtype_with(const Key& key, Projection projection) {
  const auto* found = std::ranges::find(dtypes, key, projection);
  require(found != dtypes.end(), "an array must hold bool, uint8, or numbers of 32 or 64 bits");
  return *found;
}

/// Python ends such a thread by unwinding it, which would abort at the first destructor.
template <class Take>
auto taking_the_gil(const Take& take) try {
  return take();
} catch (...) {
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

std::unique_lock<std::timed_mutex> locked(Session& session) {
  require(session.user != std::this_thread::get_id(), "a callback cannot use the context that called it");
  std::unique_lock lock(session.mutex, std::try_to_lock);
  while (!lock && !lock.try_lock_for(std::chrono::milliseconds(100))) {
    if (session.locked_at_depth != runtime::fork_depth())
      throw RunError("another thread was using this context when the process was forked; make a new one");
    if (Watch watch; !watch.go_on()) watch.finish();
  }
  session.locked_at_depth = runtime::fork_depth();
  return lock;
}

/// For libraries whose arrays cannot be written to. Freeing it waits for the card, since JAX may drop an
/// array that its kernels are still reading.
auto new_array(Session& session, bool on_gpu, const Shape& shape, std::string_view name) {
  const Dtype& dtype = dtype_with(name, &Dtype::name);
  auto memory = std::make_unique<std::shared_ptr<void>>();
  {
    const Turn turn(session,
                    std::bit_cast<Stream>(session.context.stream()));  // the call that fills it waits
    *memory = on_gpu ? detail::allocate(session.context, count_of(shape), size_of(dtype.element))
                     : runtime::allocate_on_host(count_of(shape) * size_of(dtype.element));
  }
  void* data = memory->get();
  const nb::capsule owner = owning(std::move(memory));
  const std::vector<std::size_t> extents(shape.begin(), shape.end());
  return nb::ndarray<nb::array_api>(data, extents.size(), extents.data(), owner, nullptr, dtype.dlpack(),
                                    on_gpu ? nb::device::cuda::value : nb::device::cpu::value,
                                    on_gpu ? std::stoi(session.context.device().substr(4)) : 0);
}

}  // namespace

Released::~Released() {
  taking_the_gil([&] { PyEval_RestoreThread(thread_); });
}

Turn::Turn(Session& session, Stream stream)
    : session_(session), stream_(stream), lock_(locked(session)), kept_(session.context.stream() != nullptr) {
  if (stream != no_stream && std::bit_cast<void*>(stream) != session.context.stream())
    run_after(session.context, std::bit_cast<void*>(stream));
  session.user = std::this_thread::get_id();
}

// Also after a failure, since the caller may then free arrays that queued work still uses.
Turn::~Turn() noexcept(false) {
  session_.user = std::thread::id();
  try {
    if (stream_ == no_stream) {
      session_.context.wait();
    } else if (std::bit_cast<void*>(stream_) != session_.context.stream()) {
      run_before(session_.context, std::bit_cast<void*>(stream_));
    }
  } catch (const RunError&) {
    if (std::uncaught_exceptions() == exceptions_) throw;
  }
}

bool Watch::go_on(std::int64_t done, std::int64_t total) {
  if (raised_) return false;
  const PyGILState_STATE before = taking_the_gil(PyGILState_Ensure);
  bool going = false;
  try {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    going = !progress_.is_valid() || progress_.is_none() || progress_(done, total).is(Py_True);
  } catch (const nb::python_error&) {
    raised_ = std::current_exception();  // a solver may call from inside a parallel region
  }
  PyGILState_Release(before);
  return going;
}

void Watch::finish() const {
  if (raised_) std::rethrow_exception(raised_);
}

Element element_named(std::string_view dtype) {
  return dtype_with(dtype, &Dtype::name).element;
}

Imported::Imported(nb::handle array, bool writable) {
  if (array.is_none()) return;
  if (nb::ndarray<> open; writable && nb::try_cast(array, open, false)) {
    held = nb::ndarray<nb::ro>(open);
  } else {
    require(!writable, "an output must be an array that can be written to");
    require(nb::try_cast(array, held, false), "an array cannot be passed through DLPack");
  }
  const int place = held.device_type();
  const bool on_gpu = place == nb::device::cuda::value || place == nb::device::cuda_managed::value;
  require(on_gpu || place == nb::device::cpu::value || place == nb::device::cuda_host::value,
          "an array is on a device that is neither a CPU nor an NVIDIA GPU");
  view = {const_cast<void*>(held.data()), dtype_with(held.dtype(), &Dtype::dlpack).element,
          Shape(held.shape_ptr(), held.shape_ptr() + held.ndim()), on_gpu};
  const Shape strides = strides_of(view.shape);
  for (int axis = 0; axis < view.rank() && view.size() > 0; ++axis)
    require(view.shape[axis] == 1 || held.stride(axis) == strides[axis],
            "an array must be in C order, with no gaps");
}

void define_session(nb::module_& module) {
  nb::class_<Session>(module, "Session")
      .def("__init__",
           [](Session* self, const std::string& device, int threads, const std::string& instruction_set) {
             const Released released;
             const runtime::DeviceGuard kept(device != "cpu");
             new (self) Session({io::normalized(device), threads, instruction_set});
           })
      .def_prop_ro("device", [](const Session& self) { return self.context.device(); })
      .def_prop_ro("description", [](const Session& self) { return self.context.description(); })
      .def_prop_ro("stream",
                   [](const Session& self) { return std::bit_cast<Stream>(self.context.stream()); });
  module.def("new_array", new_array);
  define(module, "wait", +[](Context& /*context*/) {});
}

}  // namespace gridstride::python

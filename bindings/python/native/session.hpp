/// A context as Python holds it, and how a call crosses to it.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "gridstride/array.hpp"
#include "io/text/strings.hpp"
#include "runtime/device_guard.hpp"
#include "runtime/fork.hpp"

namespace gridstride::python {

namespace nb = nanobind;

/// The cudaStream_t that the caller's arrays are ordered on. Without one, a call waits for its work.
using Stream = std::intptr_t;
inline constexpr Stream no_stream = -1;

struct Session {
  explicit Session(const ContextOptions& options) : context(options) {}

  Context context;
  std::timed_mutex mutex;
  std::atomic<std::thread::id> user;
  /// The runtime::fork_depth() of the process that last took the mutex.
  std::atomic<int> locked_at_depth = runtime::fork_depth();
};

/// A scope without the GIL.
/// A daemon thread that wants it back after Python has begun to exit waits for the process to end.
class Released {
 public:
  Released() = default;
  ~Released();
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

/// The scope of a call: without the GIL, alone on the context, and in order with the caller's stream.
class Turn {
 public:
  Turn(Session& session, Stream stream);
  ~Turn() noexcept(false);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  Released released_;
  Session& session_;
  Stream stream_;
  std::unique_lock<std::timed_mutex> lock_;
  runtime::DeviceGuard kept_;
  int exceptions_ = std::uncaught_exceptions();
};

/// Lets Python's signal handlers, and a user's callback, stop a solver that runs in a Turn.
class Watch {
 public:
  explicit Watch(nb::handle progress = {}) : progress_(progress) {}
  bool go_on(std::int64_t done = 0, std::int64_t total = 0);
  /// Raises whatever stopped it.
  void finish() const;

 private:
  nb::handle progress_;
  std::exception_ptr raised_;
};

template <class T>
nb::capsule owning(std::unique_ptr<T> owned) {
  return {owned.release(), [](void* own) noexcept { std::default_delete<T>()(static_cast<T*>(own)); }};
}

/// By NumPy's name.
Element element_named(std::string_view dtype);

/// An array of any library, held for as long as this is. None is an empty view.
struct Imported {
  Imported(nb::handle array, bool writable);

  nb::ndarray<nb::ro> held;
  View view;
};

/// What a parameter of the type T is in Python, and its value while the call lasts.
template <class T>
struct Passed {
  using Python = T;
  explicit Passed(T given) : value(std::forward<T>(given)) {}
  T value;
};

template <>
struct Passed<bool> {
  using Python = nb::handle;
  explicit Passed(nb::handle given) : value(nb::bool_(given)) {}
  bool value;
};

template <class Enum>
inline constexpr std::string_view argument_of = "method";

template <class Enum>
  requires std::is_enum_v<Enum>
struct Passed<Enum> {
  using Python = std::string_view;
  explicit Passed(std::string_view word) : value(io::choose<Enum>(argument_of<Enum>, word)) {}
  Enum value;
};

template <class Void>
struct Passed<const BasicView<Void>&> {
  using Python = nb::handle;
  explicit Passed(nb::handle array) : imported(array, !std::is_const_v<Void>), value(imported.view) {}
  Imported imported;
  BasicView<Void> value;
};

/// Makes function(context, ...) a Python function of (session, stream, ...).
template <class Result, class... Parameters, class... Policies>
void define(nb::module_& module, const char* name, Result (*function)(Context&, Parameters...),
            Policies... policies) {
  const auto call = [function](Session& session, Stream stream, Passed<Parameters>::Python... given) {
    return [&](const Passed<Parameters>&... passed) {
      const Turn turn(session, stream);
      return function(session.context, passed.value...);
    }(Passed<Parameters>(given)...);
  };
  module.def(name, call, nb::arg(), nb::arg(), (static_cast<void>(sizeof(Parameters)), nb::arg().none())...,
             policies...);
}

/// For a result that refers to its context.
inline constexpr nb::keep_alive<0, 1> keeping_session;

void define_session(nb::module_& module);
void define_poisson(nb::module_& module);
void define_arrays(nb::module_& module);
void define_jobs(nb::module_& module);

}  // namespace gridstride::python

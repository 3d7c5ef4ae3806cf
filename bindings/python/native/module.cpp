/// gridstride._native. The package's Python gives it its names, defaults and documents.
#include "gridstride/hash_table.hpp"
#include "gridstride/linalg.hpp"
#include "gridstride/poisson.hpp"
#include "io/text/strings.hpp"
#include "session.hpp"

namespace gridstride::python {
namespace {

template <class... Details>
void raise_as(const char* name, const Error& error, const Details&... details) {
  const nb::object type = nb::module_::import_("gridstride._errors").attr(name);
  // A message may quote a file that is not UTF-8.
  const nb::object message =
      nb::bytes(io::printable(error.what()).c_str()).attr("decode")("utf-8", "backslashreplace");
  PyErr_SetObject(type.ptr(), type(message, details...).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const SingularMatrix& error) {
    raise_as("SingularMatrix", error, error.matrix());
  } catch (const IndefiniteMatrix& error) {
    raise_as("IndefiniteMatrix", error, error.matrix());
  } catch (const NotConverged& error) {
    raise_as("NotConverged", error, error.reached().iterations, error.reached().residual);
  } catch (const TableFull& error) {
    raise_as("TableFull", error);
  } catch (const InputError& error) {
    raise_as("InputError", error);
  } catch (const RunError& error) {
    raise_as("RunError", error);
  }
}

}  // namespace
}  // namespace gridstride::python

NB_MODULE(_native, module) {  // NOLINT: the macro's own
  using namespace gridstride::python;
  nb::register_exception_translator(translate);
  nb::set_leak_warnings(false);  // each thread's default contexts last as long as it does
  module.attr("version") = gridstride::version();
  define_session(module);
  define_arrays(module);
  define_jobs(module);
}

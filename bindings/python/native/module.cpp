/// gridstride._native. The package's Python gives it its names, defaults and documents.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/vector.h>

#include "cli/command_line.hpp"
#include "gridstride/hash_table.hpp"
#include "gridstride/linalg.hpp"
#include "gridstride/poisson.hpp"
#include "io/text/strings.hpp"
#include "runtime/pip_libraries.hpp"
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

std::vector<std::filesystem::path> sys_path() {
  std::vector<std::filesystem::path> folders;
  for (const nb::handle entry : nb::module_::import_("sys").attr("path")) {
    if (std::filesystem::path folder; nb::try_cast(entry, folder)) folders.push_back(folder);
  }
  return folders;
}

/// The words are bytes, since a file's name need not be UTF-8.
int run_command(const std::vector<nb::bytes>& arguments) {
  std::vector<std::string> words;
  words.reserve(arguments.size());
  for (const nb::bytes& word : arguments) words.emplace_back(word.c_str());
  return cli::run_command_line(words);
}

}  // namespace
}  // namespace gridstride::python

NB_MODULE(_native, module) {  // NOLINT: the macro's own
  using namespace gridstride::python;
  nb::register_exception_translator(translate);
  nb::set_leak_warnings(false);  // each thread's default contexts last as long as it does
  module.attr("version") = gridstride::version();
  gridstride::runtime::set_python_path(sys_path());
  module.def("run_command_line", run_command);
  define_session(module);
  define_arrays(module);
  define_jobs(module);
}

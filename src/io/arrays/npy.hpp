/// NumPy's .npy files, in versions 1 to 3.
#pragma once

#include "io/arrays/array_file.hpp"
#include "io/files/file.hpp"

namespace gridstride::io {

/// Reads a file of up to 1 TiB, in C or Fortran order and either byte order. The header must match the file's
/// size exactly, which is checked before any memory is taken unless it is a pipe. With a `share`, it returns
/// only that run, as one axis, and reads no more than that from a file in C order.
StoredArray read_npy(InputFile& file, const Share& share = {});

/// Reads an array from a zip archive of .npy files, as numpy.savez and savez_compressed write.
StoredArray read_npz(const ArrayName& name);

/// Writes an array of reals or complex numbers in host memory. The file appears whole or not at all.
void write_npy(const std::filesystem::path& file, const ConstView& array);

}  // namespace gridstride::io

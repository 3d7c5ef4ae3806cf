/// Reads variables from a NetCDF file of any format. By the CF conventions, packed values are unpacked, and
/// missing ones become NaN. It throws InputError, and leaves it to the caller to name the file.
#pragma once

#include <array>

#include "io/arrays/array_file.hpp"

namespace gridstride::io {

class NetcdfInput {
 public:
  explicit NetcdfInput(const std::filesystem::path& file);

  [[nodiscard]] bool has(const std::string& variable) const;
  /// Returns the variable that `name` means. It can mean one without naming it, if the rest are coordinates.
  [[nodiscard]] std::string variable_of(const ArrayName& name) const;
  [[nodiscard]] std::vector<Dimension> dimensions_of(const std::string& variable) const;
  /// With a `record`, it reads only that index of the first axis, and leaves the axis out.
  [[nodiscard]] StoredArray read(const ArrayName& name, std::optional<std::size_t> record = {}) const;

 private:
  struct Variable {
    std::string name;
    int id;
    int type;
    std::vector<std::string> axes;
    Shape shape;
  };

  [[nodiscard]] Variable inquire(int id) const;
  [[nodiscard]] const Variable& named(const std::string& name) const;
  [[nodiscard]] std::vector<double> attribute(const Variable& variable, const char* name) const;
  [[nodiscard]] StoredArray values_of(const Variable& variable, std::optional<std::size_t> record) const;
  [[nodiscard]] std::array<double, 2> valid_range(const Variable& variable) const;
  void require_whole(const std::filesystem::path& file, std::size_t bytes) const;
  void unpack(const Variable& variable, StoredArray& array) const;

  std::shared_ptr<int> id_;
  std::vector<Variable> variables_;
};

}  // namespace gridstride::io

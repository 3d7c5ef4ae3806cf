#pragma once

#include <map>
#include <memory>
#include <typeindex>

namespace gridstride::runtime {

/// Holds one object of each type, created on first use, such as a library's handle or a cache of plans.
class Attachments {
 public:
  template <class T, class... Arguments>
  T& get(Arguments&... arguments) {
    std::shared_ptr<void>& slot = objects_[typeid(T)];
    if (!slot) slot = std::make_shared<T>(arguments...);
    return *static_cast<T*>(slot.get());
  }

 private:
  std::map<std::type_index, std::shared_ptr<void>> objects_;
};

}  // namespace gridstride::runtime

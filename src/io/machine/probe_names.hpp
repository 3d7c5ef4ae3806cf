#pragma once

#include "gridstride/probe.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {

template <>
inline constexpr auto names_of<Better> = std::to_array<std::string_view>({"higher", "lower", "neither"});
template <>
inline constexpr auto names_of<Outcome> =
    std::to_array<std::string_view>({"measured", "not-applicable", "failed"});

}  // namespace gridstride::io

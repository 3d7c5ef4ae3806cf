#pragma once

#include "gridstride/convolve.hpp"
#include "gridstride/derivative.hpp"
#include "gridstride/poisson.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {

template <>
inline constexpr auto names_of<DerivativeMethod> = std::to_array<std::string_view>({"stencil", "spectral"});
template <>
inline constexpr auto names_of<Sides> = std::to_array<std::string_view>({"neumann", "periodic"});
template <>
inline constexpr auto names_of<PoissonMethod> =
    std::to_array<std::string_view>({"auto", "multigrid", "transforms"});
template <>
inline constexpr auto names_of<ConvolveMode> = std::to_array<std::string_view>({"full", "same", "valid"});
template <>
inline constexpr auto names_of<ConvolveMethod> =
    std::to_array<std::string_view>({"auto", "direct", "overlap", "whole"});
template <>
inline constexpr auto names_of<ConvolveEdge> =
    std::to_array<std::string_view>({"zero", "reflect", "nearest", "wrap", "mirror"});

/// One of the two ends of an axis.
enum class AxisEnd { start, end };
template <>
inline constexpr auto names_of<AxisEnd> = std::to_array<std::string_view>({"start", "end"});

}  // namespace gridstride::io

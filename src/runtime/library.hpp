/// Shared libraries are loaded on first use. Linking them would slow every start-up, and would stop the
/// program from starting where one is absent.
#pragma once

namespace gridstride::runtime {

/// Returns a symbol's address, and leaves its library loaded. On failure, RunError names the library.
void* load_symbol(const char* library, const char* symbol);

/// Picks between a routine's two precisions.
template <class Real, class InF32, class InF64>
auto for_real(InF32 in_f32, InF64 in_f64) {
  if constexpr (sizeof(Real) == 4) {
    return in_f32;
  } else {
    return in_f64;
  }
}

}  // namespace gridstride::runtime

#define GS_QUOTE_TOKENS(text) #text
#define GS_QUOTE(text) GS_QUOTE_TOKENS(text)

/// Gives a pointer to a declared `function`, loaded from `library`. The lookup happens only once.
#define GS_LOADED(library, function)                                                                \
  ([] {                                                                                             \
    static const auto loaded =                                                                      \
        reinterpret_cast<decltype(&(function))>(runtime::load_symbol(library, GS_QUOTE(function))); \
    return loaded;                                                                                  \
  }())

#pragma once

/// Compiles a function for the x86-64 instruction sets named and for the baseline. Each processor takes its
/// widest clone. Arm has only its baseline.
#ifdef __x86_64__
#define GS_CLONES(...) [[gnu::target_clones(__VA_ARGS__, "default")]]
#else
#define GS_CLONES(...)
#endif

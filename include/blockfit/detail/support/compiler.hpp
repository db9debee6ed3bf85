#pragma once

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define BLOCKFIT_HAS_EXCEPTIONS 1
#else
#define BLOCKFIT_HAS_EXCEPTIONS 0
#endif

#ifdef __GNUC__
// Keeps one copy per shared library: each may hold its own CUDA runtime, and may be unloaded.
#define BLOCKFIT_PER_LIBRARY __attribute__((visibility("hidden")))
// Set-up and failure paths: kept out of the launch path, and cheaper to compile.
#define BLOCKFIT_COLD __attribute__((cold, noinline))
#define BLOCKFIT_COLD_BODY __attribute__((cold)) BLOCKFIT_BODY
#define BLOCKFIT_OUT_OF_LINE __attribute__((noinline))
// Keeps the launch path contiguous, since the driver evicts it from the cache between calls.
#define BLOCKFIT_WARM __attribute__((hot, flatten))
#else
#define BLOCKFIT_PER_LIBRARY
#define BLOCKFIT_COLD
#define BLOCKFIT_COLD_BODY BLOCKFIT_BODY
#define BLOCKFIT_OUT_OF_LINE
#define BLOCKFIT_WARM
#endif

// Marks a function that throws, or aborts under -fno-exceptions. The two forms get different
// symbols, so files built both ways can share a program.
#if defined(__GNUC__) && !BLOCKFIT_HAS_EXCEPTIONS
#define BLOCKFIT_RAISES __attribute__((abi_tag("aborts")))
#else
#define BLOCKFIT_RAISES
#endif

// Cold functions are declared in a .hpp and defined, as BLOCKFIT_BODY, in a .ipp. With
// BLOCKFIT_COMPILED, only <blockfit/compiled.hpp> includes those.
#ifdef BLOCKFIT_COMPILED
#define BLOCKFIT_BODY
#else
#define BLOCKFIT_BODY inline
#define BLOCKFIT_INCLUDES_BODIES
// The device pass generates no bodies, so it skips the costly ones: the core's and the tuner's.
#ifndef __CUDA_ARCH__
#define BLOCKFIT_INCLUDES_CORE_BODIES
#endif
#endif

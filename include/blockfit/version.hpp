#pragma once

// Semantic versioning. CMake reads the package version from these three lines.
#define BLOCKFIT_VERSION_MAJOR 1
#define BLOCKFIT_VERSION_MINOR 2
#define BLOCKFIT_VERSION_PATCH 0

/// 1.2.3 is 10203.
#define BLOCKFIT_VERSION \
  (BLOCKFIT_VERSION_MAJOR * 10000 + BLOCKFIT_VERSION_MINOR * 100 + BLOCKFIT_VERSION_PATCH)

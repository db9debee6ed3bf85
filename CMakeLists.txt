cmake_minimum_required(VERSION 3.22...3.31)

file(STRINGS include/blockfit/version.hpp version_lines REGEX "^#define BLOCKFIT_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts "." version)

# The enclosing project's. If it lacks C++, it cannot link a library of C++ sources.
set(user_has_cxx "${CMAKE_CXX_COMPILER_LOADED}")
set(user_has_cuda "${CMAKE_CUDA_COMPILER_LOADED}")

project(blockfit VERSION ${version} LANGUAGES CXX
  DESCRIPTION "Launches the instantiation of a CUDA kernel whose resources fit the GPU best")

option(BLOCKFIT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(BLOCKFIT_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(BLOCKFIT_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(BLOCKFIT_BUILD_INSPECT "Build blockfit-inspect, where its libraries are" ${PROJECT_IS_TOP_LEVEL})
option(BLOCKFIT_BUILD_BAKE "Build blockfit-bake" ${UNIX})
option(BLOCKFIT_BUILD_TUNE "Build blockfit-tune, which needs Linux and blockfit-bake" ${PROJECT_IS_TOP_LEVEL})
option(BLOCKFIT_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/blockfit-bake.cmake)
include(cmake/blockfit-check.cmake)
include(cmake/blockfit-compiled.cmake)
find_package(CUDAToolkit 12.5 REQUIRED)
blockfit_find_hana()

# It names no CUDA runtime: CMake links the one that each user's target asks for.
add_library(blockfit INTERFACE)
add_library(blockfit::blockfit ALIAS blockfit)
# CMake refuses the feature of a language that only some other folder has enabled.
target_compile_features(blockfit INTERFACE
  $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_17> $<$<BOOL:$<CUDA_COMPILER_ID>>:cuda_std_17>)
target_include_directories(blockfit INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(blockfit SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${BLOCKFIT_HANA_DIR};${CUDAToolkit_INCLUDE_DIRS}>")

blockfit_add_compiled_target("${user_has_cxx}" "${user_has_cuda}")
blockfit_add_autotune_target()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
include(cmake/programs.cmake)

if(BLOCKFIT_BUILD_TESTS OR BLOCKFIT_BUILD_EXAMPLES OR BLOCKFIT_BUILD_BENCHMARKS)
  include(cmake/architectures.cmake)
  enable_language(CUDA)
  enable_testing()
  include(cmake/mpi.cmake)
endif()

if(BLOCKFIT_BUILD_INSPECT)
  add_subdirectory(tools/inspect)
endif()
if(BLOCKFIT_BUILD_BAKE AND (PROJECT_IS_TOP_LEVEL OR BLOCKFIT_INSTALL))
  add_subdirectory(tools/bake)
elseif(BLOCKFIT_BUILD_BAKE AND EXISTS ${PROJECT_SOURCE_DIR}/tools/bake)
  add_subdirectory(tools/bake EXCLUDE_FROM_ALL)  # built only if the project calls blockfit_bake
endif()
if(BLOCKFIT_BUILD_TUNE AND TARGET blockfit-bake)
  add_subdirectory(tools/tune)
endif()
if(BLOCKFIT_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(BLOCKFIT_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
if(BLOCKFIT_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(BLOCKFIT_INSTALL)
  include(cmake/install.cmake)
endif()

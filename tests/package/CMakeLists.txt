# A user's project. scripts/test_package.py builds it in each way that blockfit can be taken in.
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES CXX CUDA)

if(WAY STREQUAL "find_package")
  find_package(blockfit 1.0 REQUIRED)
elseif(WAY STREQUAL "add_subdirectory")
  add_subdirectory(${SOURCE} blockfit)
else()
  include(FetchContent)
  FetchContent_Declare(blockfit GIT_REPOSITORY file://${SOURCE} GIT_TAG main)
  FetchContent_MakeAvailable(blockfit)
endif()

add_executable(user user.cu)
target_link_libraries(user PRIVATE blockfit::blockfit)
if(DEFINED MOST_SHARED_BYTES)
  blockfit_check_resources(user DEVICE h100-sxm MIN_OCCUPANCY 50 MAX_SHARED_BYTES ${MOST_SHARED_BYTES})
endif()

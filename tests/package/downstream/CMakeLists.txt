# A C++ project that uses the static library which the project above exports.
cmake_minimum_required(VERSION 3.22)
project(downstream LANGUAGES CXX)

find_package(blockfit 1.0 REQUIRED)
include("${EXPORTED}/cmake/exported.cmake")

add_executable(downstream main.cpp)
target_link_libraries(downstream PRIVATE user::exported blockfit::blockfit CUDA::cudart_static)

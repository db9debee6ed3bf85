find_package(Threads REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
blockfit_find_doctest()

if(NOT BLOCKFIT_HANA_DIR STREQUAL "/usr/include")
  set(hana_flags -isystem ${BLOCKFIT_HANA_DIR})
endif()

add_library(test_settings INTERFACE)
target_include_directories(test_settings SYSTEM INTERFACE ${BLOCKFIT_DOCTEST_DIR})
target_link_libraries(test_settings INTERFACE Threads::Threads)
target_compile_options(test_settings INTERFACE -UNDEBUG)  # data/version-1.tuning is of such a build
target_compile_definitions(test_settings INTERFACE
  DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  BLOCKFIT_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data"
  BLOCKFIT_RECORDED="${PROJECT_SOURCE_DIR}/benchmarks/recorded")

# Tests need no speed of their own, and compile in half the time unoptimised.
set(CMAKE_CXX_FLAGS_RELEASE "")
set(CMAKE_CUDA_FLAGS_RELEASE "")

foreach(main main gpu_main)
  add_library(test_${main} OBJECT support/${main}.cpp)
  blockfit_warn(test_${main})
  target_link_libraries(test_${main} PRIVATE blockfit::blockfit)
  target_link_libraries(test_${main} PUBLIC test_settings)
endforeach()

add_subdirectory(stand_in)
add_subdirectory(host)
add_subdirectory(offline)
add_subdirectory(gpu)
add_subdirectory(layouts)
add_subdirectory(programs)
add_subdirectory(compile_fail)
add_subdirectory(scripts)

# By hand, since CMake before 3.25.2 does not know C++20 for CUDA.
list(JOIN blockfit_warnings "," host_warnings)
add_custom_command(OUTPUT all_headers_cpp20.o
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -Xcompiler=-fPIC,-fno-exceptions,${host_warnings}
    $<$<BOOL:${BLOCKFIT_WERROR}>:--Werror=all-warnings> -I${PROJECT_SOURCE_DIR}/include ${hana_flags}
    -MD -MF all_headers_cpp20.d -c ${CMAKE_CURRENT_SOURCE_DIR}/all_headers.cu -o all_headers_cpp20.o
  DEPENDS all_headers.cu DEPFILE all_headers_cpp20.d COMMAND_EXPAND_LISTS VERBATIM)
add_custom_command(OUTPUT all_headers_again.o
  COMMAND ${CMAKE_COMMAND} -E copy all_headers_cpp20.o all_headers_again.o DEPENDS all_headers_cpp20.o)
add_library(headers_linked_twice SHARED all_headers_cpp20.o all_headers_again.o)
set_target_properties(headers_linked_twice PROPERTIES LINKER_LANGUAGE CXX)

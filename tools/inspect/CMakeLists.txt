find_path(BLOCKFIT_ZSTD_DIR zstd.h)
find_path(BLOCKFIT_LZ4_DIR lz4.h)
# Static where possible, so that the package runs on machines without these two.
find_library(BLOCKFIT_ZSTD_LIBRARY NAMES libzstd.a zstd)
find_library(BLOCKFIT_LZ4_LIBRARY NAMES liblz4.a lz4)
if(NOT (BLOCKFIT_ZSTD_DIR AND BLOCKFIT_LZ4_DIR AND BLOCKFIT_ZSTD_LIBRARY
        AND BLOCKFIT_LZ4_LIBRARY AND EXISTS ${BLOCKFIT_HANA_DIR}/boost/property_tree))
  message(STATUS "blockfit: blockfit-inspect is left out; it needs libzstd-dev, liblz4-dev and libboost-dev")
  return()
endif()

add_library(blockfit_inspect_libraries INTERFACE)
target_include_directories(blockfit_inspect_libraries SYSTEM INTERFACE
  ${BLOCKFIT_ZSTD_DIR} ${BLOCKFIT_LZ4_DIR})
target_link_libraries(blockfit_inspect_libraries INTERFACE ${BLOCKFIT_ZSTD_LIBRARY} ${BLOCKFIT_LZ4_LIBRARY})

set(blockfit_mode blockfit)  # the compiled part needs the CUDA runtime, and this program does not
blockfit_add_program(blockfit-inspect main.cpp scan.cpp listing.cpp gates.cpp baseline.cpp regressions.cpp)
add_executable(blockfit::inspect ALIAS blockfit-inspect)
set_target_properties(blockfit-inspect PROPERTIES EXPORT_NAME inspect)
target_link_libraries(blockfit-inspect PRIVATE blockfit_inspect_libraries)
# Boost 1.74's JSON parser includes a deprecated header of its own.
target_compile_definitions(blockfit-inspect PRIVATE BOOST_BIND_GLOBAL_PLACEHOLDERS)

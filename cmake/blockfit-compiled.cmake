# The targets that the user's own compiler builds. What they hold is hidden, so each binary that
# links one gets its own copy. They are imported, so that a library which links one can be exported:
# it then names the target, and the next project's find_package(blockfit) makes that again.

# blockfit::compiled is blockfit::blockfit with its cold functions built once. `has_cxx` and
# `has_cuda` say which languages the user's project has enabled.
function(blockfit_add_compiled_target has_cxx has_cuda)
  if(TARGET blockfit::compiled)
    return()
  endif()
  set(source "${CMAKE_CURRENT_BINARY_DIR}/blockfit_compiled.cpp")
  if(has_cuda AND NOT has_cxx)
    set(source "${CMAKE_CURRENT_BINARY_DIR}/blockfit_compiled.cu")
  endif()
  blockfit_write_host_source("${source}" compiled.hpp)
  add_library(blockfit_compiled STATIC EXCLUDE_FROM_ALL "${source}")
  target_link_libraries(blockfit_compiled PUBLIC blockfit::blockfit)
  target_compile_definitions(blockfit_compiled PUBLIC BLOCKFIT_COMPILED)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}")
  set_target_properties(blockfit_compiled PROPERTIES
    POSITION_INDEPENDENT_CODE ON ARCHIVE_OUTPUT_DIRECTORY "${folder}")

  # It names the archive too. As a mere interface, it would put the archive after a static CUDA
  # runtime that the user lists next, and that would not link.
  add_library(blockfit::compiled STATIC IMPORTED GLOBAL)
  target_link_libraries(blockfit::compiled INTERFACE blockfit_compiled)
  set(archive ${CMAKE_STATIC_LIBRARY_PREFIX}blockfit_compiled${CMAKE_STATIC_LIBRARY_SUFFIX})
  set_target_properties(blockfit::compiled PROPERTIES IMPORTED_LOCATION "${folder}/${archive}")
  get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    set(place "${folder}")
    if(is_multi_config)
      set(place "${folder}/${config}")
    endif()
    string(TOUPPER ${config} config)
    set_target_properties(blockfit_compiled PROPERTIES
      ARCHIVE_OUTPUT_DIRECTORY_${config} "${place}" ${config}_POSTFIX "")
    set_target_properties(blockfit::compiled PROPERTIES IMPORTED_LOCATION_${config} "${place}/${archive}")
    set_property(TARGET blockfit::compiled PROPERTY MAP_IMPORTED_CONFIG_${config})
  endforeach()
endfunction()

# blockfit::autotune adds a file that includes <blockfit/autotune.hpp> to each target that links it,
# so the file gets that target's flags. It is CUDA where the target has CUDA sources, and otherwise
# C++, since a target's flags may suit only the compiler that it already uses.
function(blockfit_add_autotune_target)
  if(TARGET blockfit::autotune)
    return()
  endif()
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/blockfit_autotune")
  blockfit_write_host_source("${stem}.cpp" autotune.hpp)
  blockfit_write_host_source("${stem}.cu" autotune.hpp)
  set(has_cuda "$<IN_LIST:$<TARGET_PROPERTY:NAME>,$<TARGET_PROPERTY:blockfit::autotune,BLOCKFIT_CUDA_TARGETS>>")

  add_library(blockfit::autotune INTERFACE IMPORTED GLOBAL)
  target_sources(blockfit::autotune INTERFACE
    "${stem}.$<IF:$<OR:${has_cuda},$<NOT:$<BOOL:$<CXX_COMPILER_ID>>>>,cu,cpp>")
  target_compile_definitions(blockfit::autotune INTERFACE BLOCKFIT_LINKS_AUTOTUNE)
  # Nothing else need refer to the file, so a static library's copy would be dropped.
  target_link_libraries(blockfit::autotune INTERFACE blockfit::blockfit -Wl,-u,blockfit_autotune)
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL blockfit_list_cuda_targets "${CMAKE_SOURCE_DIR}")
endfunction()

# A generator expression among a target's sources cannot read those sources, so this does.
function(blockfit_list_cuda_targets directory)
  get_directory_property(targets DIRECTORY "${directory}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    if(sources MATCHES "[.]cu([;>]|$)")
      set_property(TARGET blockfit::autotune APPEND PROPERTY BLOCKFIT_CUDA_TARGETS ${target})
    endif()
  endforeach()
  get_directory_property(children DIRECTORY "${directory}" SUBDIRECTORIES)
  foreach(child IN LISTS children)
    blockfit_list_cuda_targets("${child}")
  endforeach()
endfunction()

# The file has no kernels, so a CUDA compiler's device passes are spared it.
function(blockfit_write_host_source path header)
  file(CONFIGURE OUTPUT "${path}" CONTENT "#ifndef __CUDA_ARCH__\n#include <blockfit/${header}>\n#endif\n")
endfunction()

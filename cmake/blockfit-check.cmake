# blockfit_check_resources(<target> [DEVICE <gpu or file>] [THREADS <n>] [FILTER <text>]
#                          [MAX_LOCAL_BYTES <n>] [MAX_REGISTERS <n>] [MAX_SHARED_BYTES <n>]
#                          [MIN_OCCUPANCY <percent>] [BASELINE <json file>] [ALLOW_UNCHECKED])
#
# Makes the default build fail for as long as the target's kernels break a gate of
# blockfit-inspect. The check is the target <target>-resources.
function(blockfit_check_resources target)
  set(gates MAX_LOCAL_BYTES MAX_REGISTERS MAX_SHARED_BYTES MIN_OCCUPANCY BASELINE)
  cmake_parse_arguments(PARSE_ARGV 1 given ALLOW_UNCHECKED "DEVICE;THREADS;FILTER;${gates}" "")
  if(given_UNPARSED_ARGUMENTS OR given_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "blockfit_check_resources: unknown, or missing its value: "
      "${given_UNPARSED_ARGUMENTS} ${given_KEYWORDS_MISSING_VALUES}")
  endif()
  if(NOT TARGET blockfit::inspect)
    message(FATAL_ERROR "blockfit_check_resources needs blockfit-inspect. Build blockfit with "
      "BLOCKFIT_BUILD_INSPECT=ON, where CLI11, libzstd and liblz4 are installed.")
  endif()

  set(flags "")
  if(given_ALLOW_UNCHECKED)
    set(flags --allow-unchecked)
  endif()
  set(has_gate FALSE)
  foreach(keyword DEVICE THREADS FILTER ${gates})
    if(DEFINED given_${keyword})
      string(TOLOWER ${keyword} flag)
      string(REPLACE "_" "-" flag ${flag})
      list(APPEND flags --${flag} "${given_${keyword}}")
      if(keyword IN_LIST gates)
        set(has_gate TRUE)
      endif()
    endif()
  endforeach()
  if(NOT has_gate)
    message(FATAL_ERROR "blockfit_check_resources(${target}) checks nothing. Give one of: ${gates}")
  endif()

  add_custom_target(${target}-resources ALL
    COMMAND blockfit::inspect --quiet ${flags} $<TARGET_FILE:${target}>
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Checking the kernels of ${target}"
    VERBATIM)
  add_dependencies(${target}-resources ${target})
endfunction()

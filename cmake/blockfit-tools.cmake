# What blockfit_bake and blockfit_check_resources share: reading options, and running a tool.
include_guard(GLOBAL)

# Reads the arguments of the function that it stands in, from the second to the `count`th. CMake's
# lists would change text that holds ; [ ] or \, so such text never enters one.
#
# The function sets `caller` to its name, and lists its keywords:
#   switches   those without a value
#   settings   those with a value that may hold generator expressions
#   texts      those with a value that reaches the tool as written
#   repeated   the texts that take several values
#
# It gets `given_KEYWORD` for each keyword that is there, `unnamed` for the values that follow none,
# and `quoted` for the switches and texts, as the tool's options in CMake's syntax.
macro(blockfit_read_options count)
  set(keywords ${switches} ${settings} ${texts})
  foreach(keyword IN LISTS keywords)
    unset(given_${keyword})
  endforeach()
  set(unnamed "")
  set(quoted "")
  set(keyword "")
  set(needs_value FALSE)
  set(index 1)
  while(index LESS ${count})
    string(CONCAT word "${ARGV${index}}")  # set() would take CACHE for its own keyword
    math(EXPR index "${index} + 1")
    # Only a key means something when it is empty.
    if(needs_value AND (word IN_LIST keywords OR (word STREQUAL "" AND NOT keyword MATCHES "^KEY$")))
      break()
    elseif(word IN_LIST switches)
      set(given_${word} TRUE)
      blockfit_flag(flag ${word})
      string(APPEND quoted " ${flag}")
      set(keyword "")
    elseif(word IN_LIST keywords)
      set(keyword ${word})
      set(needs_value TRUE)
    elseif(keyword STREQUAL "")
      blockfit_check_word(${caller} "the argument" "${word}")
      list(APPEND unnamed ${word})
    else()
      string(CONCAT given_${keyword} "${word}")
      if(keyword IN_LIST texts)
        blockfit_flag(flag ${keyword})
        blockfit_escape(word "${flag}=${word}")
        string(APPEND quoted " \"${word}\"")
      else()
        blockfit_check_word(${caller} ${keyword} "${word}")
        if(word MATCHES ";")
          message(FATAL_ERROR "${caller}: ${keyword} takes one value, and not the list ${word}")
        endif()
      endif()
      set(needs_value FALSE)
      if(NOT keyword IN_LIST repeated)
        set(keyword "")
      endif()
    endif()
  endwhile()
  if(needs_value)
    message(FATAL_ERROR "${caller}: ${keyword} is missing its value, which cannot be a keyword.")
  endif()
endmacro()

# --max-candidates, from MAX_CANDIDATES.
function(blockfit_flag variable keyword)
  string(TOLOWER ${keyword} flag)
  string(REPLACE "_" "-" flag ${flag})
  set(${variable} --${flag} PARENT_SCOPE)
endfunction()

# For a quoted argument in a script.
function(blockfit_escape variable text)
  string(REGEX REPLACE "[\\\\\"$]" "\\\\\\0" text "${text}")
  string(REPLACE "\r" "\\r" text "${text}")
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# Refuses what a list or a build rule would change.
function(blockfit_check_word caller what word)
  string(REGEX REPLACE "\\[[^][;]*\\]" "" unpaired "${word}")
  if(word MATCHES "[\\\\\"\n]|[$][(]" OR unpaired MATCHES "[][]")
    message(FATAL_ERROR "${caller}: ${what} \"${word}\" cannot go into a build rule. Write it without "
      "quotes, backslashes, line breaks, $( or unpaired brackets.")
  endif()
endfunction()

# The program may have been built for another machine.
function(blockfit_runs_here variable program)
  execute_process(COMMAND "${program}" --version RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  string(COMPARE EQUAL "${status}" 0 runs)
  set(${variable} ${runs} PARENT_SCOPE)
endfunction()

# Sets `tool` to the words that start blockfit-`name` on the machine that builds, and `tool_file` to
# what a rule must depend on. `remedy` says how to get the target blockfit::`name`.
function(blockfit_find_tool caller name remedy)
  string(TOUPPER "BLOCKFIT_${name}_EXECUTABLE" setting)
  set(target blockfit::${name})
  set(emulator "")
  set(installed "")
  if(TARGET ${target} AND CMAKE_CROSSCOMPILING)
    get_property(emulator TARGET ${target} PROPERTY CROSSCOMPILING_EMULATOR)
    get_property(is_imported TARGET ${target} PROPERTY IMPORTED)
    if(is_imported)
      get_property(installed TARGET ${target} PROPERTY LOCATION)
      set(emulator ${CMAKE_CROSSCOMPILING_EMULATOR})
    endif()
  endif()
  set(runs FALSE)
  if(installed)
    blockfit_runs_here(runs "${installed}")
  endif()

  if(${setting})
    set(file "${${setting}}")
    blockfit_runs_here(runs "${file}")
    if(NOT runs OR NOT IS_ABSOLUTE "${file}")
      message(FATAL_ERROR "${caller}: ${setting} is ${file}. It must be the full path of a "
        "blockfit-${name} that runs on this machine.")
    endif()
    set(words "${file}")
  elseif(TARGET ${target} AND (runs OR NOT CMAKE_CROSSCOMPILING))
    set(file ${target})
    set(words $<TARGET_FILE:${target}>)
  elseif(emulator)
    set(file ${target})
    set(words ${emulator} $<TARGET_FILE:${target}>)
  elseif(CMAKE_CROSSCOMPILING)
    unset(blockfit_host_tool)
    find_program(blockfit_host_tool blockfit-${name} NO_CACHE NO_CMAKE_PATH NO_CMAKE_FIND_ROOT_PATH)
    blockfit_runs_here(runs "${blockfit_host_tool}")
    if(NOT runs)
      message(FATAL_ERROR "${caller}: cross-compiling needs a blockfit-${name} that runs on this "
        "machine. Build blockfit without the toolchain file, and put that tool on the PATH or name it "
        "in ${setting}. Or set CMAKE_CROSSCOMPILING_EMULATOR.")
    endif()
    set(file "${blockfit_host_tool}")
    set(words "${file}")
  else()
    message(FATAL_ERROR "${caller} needs blockfit-${name}. ${remedy}, or name the tool in ${setting}.")
  endif()
  set(tool "${words}" PARENT_SCOPE)
  set(tool_file "${file}" PARENT_SCOPE)
endfunction()

# Writes a script for `cmake -DWORDS=<list> -P`, which runs those words and then the `quoted` ones.
# On a rule's own command line, make and generator expressions would expand parts of them. A
# third argument is code to run first.
function(blockfit_write_runner path quoted)
  set(first "${ARGN}")
  file(CONFIGURE OUTPUT "${path}" @ONLY CONTENT [[
cmake_minimum_required(VERSION 3.22...3.31)
@first@
execute_process(COMMAND ${WORDS}@quoted@ RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "The tool ended with: ${status}")
endif()
]])
endfunction()

# The script that blockfit_bake runs on every build, since no build rule can depend on a file that
# may not exist. It sets `untuned` in OUTPUT to the options for what has no results yet, and changes
# that file only when the header must be baked again.
#
#   FILES     the tuning files
#   HEADER    the name of the baked header
#   TARGET    a script that sets the target's `folder`, `sources` and baked `headers`; optional
cmake_minimum_required(VERSION 3.22...3.31)

# blockfit-tune says in this file which candidates the header must have besides.
if(DEFINED ENV{BLOCKFIT_TRIALS})
  list(APPEND FILES "$ENV{BLOCKFIT_TRIALS}/baking")
endif()

set(hashes "")
foreach(file IN LISTS FILES)
  if(EXISTS "${file}")
    file(SHA1 "${file}" hash)
    string(APPEND hashes " ${hash}")
  endif()
endforeach()

set(scanned "")
set(folders "")
if(DEFINED TARGET)
  include("${TARGET}")
  list(REMOVE_ITEM headers "${HEADER}")
  list(FILTER sources EXCLUDE REGEX "(^|\\.o|\\.obj)$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}" NORMALIZE)
    cmake_path(GET source PARENT_PATH parent)
    list(APPEND scanned "${source}")
    list(APPEND folders "${parent}")
  endforeach()
endif()
list(REMOVE_DUPLICATES folders)
foreach(parent IN LISTS folders)
  string(REGEX REPLACE "[[*?]" "[\\0]" pattern "${parent}")
  file(GLOB beside LIST_DIRECTORIES false "${pattern}/*")
  list(FILTER beside INCLUDE REGEX "\\.(h|hh|hpp|hxx|cuh|inc|inl|ipp)$")
  list(APPEND scanned ${beside})
endforeach()

set(mentioned "")
set(defined "")
foreach(file IN LISTS scanned)
  if(NOT EXISTS "${file}")
    continue()
  endif()
  file(READ "${file}" text)
  string(REGEX MATCHALL "baked_table<[A-Za-z0-9_:<>]+> [A-Za-z0-9_]+{}" tables "${text}")
  list(TRANSFORM tables REPLACE ".* (.*){}" "\\1")
  list(APPEND defined ${tables})

  # A table must not be defined twice. So with several headers, a file counts only if it names
  # this one and no other.
  string(FIND "${text}" "${HEADER}" own)
  set(is_ours TRUE)
  foreach(other IN LISTS headers)
    string(FIND "${text}" "${other}" found)
    if(own EQUAL -1 OR NOT found EQUAL -1)
      set(is_ours FALSE)
    endif()
  endforeach()
  if(is_ours)
    string(REGEX MATCHALL "blockfit_baked::[A-Za-z_][A-Za-z0-9_]*" names "${text}")
    list(TRANSFORM names REPLACE ".*::" "")
    list(APPEND mentioned ${names})
  endif()
endforeach()
list(REMOVE_ITEM mentioned "" ${defined})
list(REMOVE_DUPLICATES mentioned)
list(SORT mentioned)
set(options " --allow-untuned")
foreach(name IN LISTS mentioned)
  string(APPEND options " --allow-untuned=${name}")
endforeach()

file(CONFIGURE OUTPUT "${OUTPUT}" @ONLY CONTENT "#@hashes@\nset(untuned@options@)\n")

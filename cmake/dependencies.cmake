# Each dependency is taken from the machine, or else downloaded at a pinned version and hash.
include(FetchContent)
include(${CMAKE_CURRENT_LIST_DIR}/blockfit-hana.cmake)

# Sets `directory` to the unpacked archive, without running its own build.
function(blockfit_download name url sha256 directory)
  message(STATUS "blockfit: ${name} is not installed; downloading ${url}")
  FetchContent_Declare(blockfit_${name} URL ${url} URL_HASH SHA256=${sha256} SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(blockfit_${name})
  set(${directory} ${blockfit_${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()

macro(blockfit_find_hana)
  blockfit_locate_hana()
  if(NOT BLOCKFIT_HANA_DIR)
    blockfit_download(boost https://archives.boost.io/release/1.83.0/source/boost_1_83_0.tar.bz2
      6478edfe2f3305127cffe8caf73ea0176c53769f4bf1585be237eb30798c3b8e BLOCKFIT_HANA_DIR)
    set(blockfit_hana_downloaded TRUE)
  endif()
endmacro()

macro(blockfit_find_doctest)
  find_path(BLOCKFIT_DOCTEST_DIR doctest/doctest.h)
  if(NOT BLOCKFIT_DOCTEST_DIR)
    blockfit_download(doctest https://github.com/doctest/doctest/archive/refs/tags/v2.4.11.tar.gz
      632ed2c05a7f53fa961381497bf8069093f0d6628c5f26286161fbd32a560186 BLOCKFIT_DOCTEST_DIR)
  endif()
endmacro()

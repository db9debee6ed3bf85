# Sets BLOCKFIT_HANA_DIR to the folder that holds boost/hana.hpp. Only headers are needed, so this
# works for every Boost, with or without its CMake package. Further arguments are folders to try.
macro(blockfit_locate_hana)
  find_path(BLOCKFIT_HANA_DIR boost/hana.hpp
    HINTS ${Boost_INCLUDE_DIRS} ${Boost_ROOT} ${BOOST_ROOT} ENV Boost_ROOT ENV BOOST_ROOT
    PATHS ${ARGN}
    PATH_SUFFIXES include
    DOC "The folder that holds boost/hana.hpp")
endmacro()

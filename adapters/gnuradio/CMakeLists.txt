# Parifold's blocks for GNU Radio. This is a project of its own: see docs/how-to/gnuradio.md.
cmake_minimum_required(VERSION 3.25)
project(gr-parifold LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
find_package(parifold 0.2 REQUIRED)
# This also chooses GNU Radio's own Python, and sets GR_PYTHON_DIR.
find_package(Gnuradio 3.10 REQUIRED)
find_package(pybind11 REQUIRED)

# Nearly all of the compiler's time goes to the headers, so the sources are compiled as one unit.
pybind11_add_module(_blocks NO_EXTRAS batching_block.cpp blocks.cpp bindings.cpp)
set_target_properties(_blocks PROPERTIES
  UNITY_BUILD ON CXX_STANDARD 20 CXX_EXTENSIONS OFF INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_options(_blocks PRIVATE -Wall -Wextra $<$<CONFIG:Release>:-O2>)
target_link_libraries(_blocks PRIVATE parifold::parifold gnuradio::gnuradio-runtime)

install(TARGETS _blocks DESTINATION ${GR_PYTHON_DIR}/gnuradio/parifold)
install(FILES gr_parifold/__init__.py DESTINATION ${GR_PYTHON_DIR}/gnuradio/parifold)
install(DIRECTORY grc/ DESTINATION share/gnuradio/grc/blocks)
install(DIRECTORY examples/ DESTINATION share/gnuradio/examples/parifold)

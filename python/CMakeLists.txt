execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind 3.1 CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "Parifold's Python package needs nanobind. Run:\n"
    "  ${Python_EXECUTABLE} -m pip install nanobind")
endif()

nanobind_add_module(parifold_python STABLE_ABI NB_SUPPRESS_WARNINGS
  native/arrays.cpp
  native/code.cpp
  native/decoder.cpp
  native/design.cpp
  native/encoder.cpp
  native/module.cpp
  native/reconcile.cpp
  native/simulation.cpp
  native/streams.cpp)
target_link_libraries(parifold_python PRIVATE parifold_core parifold_internals)
# PyTorch brings a CUDA runtime of its own, which must not be mixed with ours.
if(NOT APPLE)
  target_link_options(parifold_python PRIVATE LINKER:--exclude-libs,ALL)
endif()

# The build folder gets a package that can be imported.
set(package ${CMAKE_CURRENT_BINARY_DIR}/parifold)
set_target_properties(parifold_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/parifold parifold/*)
list(REMOVE_ITEM modules __pycache__)
file(MAKE_DIRECTORY ${package})
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/parifold/${module} ${package}/${module} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS parifold_python LIBRARY DESTINATION parifold COMPONENT python)
  # Only inside the package can it find a wheel's libraries, wherever pip puts them.
  install(TARGETS parifold_cli RUNTIME DESTINATION parifold/bin COMPONENT python)
  install(PROGRAMS launcher.py RENAME parifold DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()

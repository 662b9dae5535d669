file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
add_executable(parifold_cli ${sources})
target_include_directories(parifold_cli PRIVATE .)
if(WIN32)
  # It makes the arguments UTF-8. A target of its own, as windres garbles the others' definitions.
  add_library(parifold_manifest OBJECT windows/parifold.rc)
  target_sources(parifold_cli PRIVATE $<TARGET_OBJECTS:parifold_manifest>)
  set_source_files_properties(windows/parifold.rc PROPERTIES
    OBJECT_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/windows/parifold.manifest)
endif()
set_target_properties(parifold_cli PROPERTIES OUTPUT_NAME parifold)
target_compile_definitions(parifold_cli PRIVATE PARIFOLD_VERSION="${PROJECT_VERSION}")
target_link_libraries(parifold_cli PRIVATE parifold_core parifold_internals CLI11::CLI11)
# Parsing needs no speed, and optimising it takes longer than building the kernels.
set_source_files_properties(options/command_line.cpp PROPERTIES
  COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

if(NOT PARIFOLD_FUZZ)
  # So that every build shows when the targets no longer compile.
  add_library(parifold_fuzz_targets OBJECT targets.cpp)
  target_compile_options(parifold_fuzz_targets PRIVATE -O0)
  target_link_libraries(parifold_fuzz_targets PRIVATE parifold_core parifold_internals)
  return()
endif()

# The parsers need no decoder, which would take most of the time to build.
get_target_property(sources parifold_core SOURCES)
list(FILTER sources INCLUDE REGEX "^(core|codes|io)/|harq_(buffer|file)|/(counts|results_file)")
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/src/)
add_executable(parifold_fuzz targets.cpp ${sources})
target_include_directories(parifold_fuzz PRIVATE
  $<TARGET_PROPERTY:parifold_core,INCLUDE_DIRECTORIES> ${PROJECT_BINARY_DIR}/src)
target_compile_options(parifold_fuzz PRIVATE -fsanitize=fuzzer-no-link)
target_link_options(parifold_fuzz PRIVATE -fsanitize=fuzzer)
target_link_libraries(parifold_fuzz PRIVATE parifold_internals ${ZIP_LIBRARY} ZLIB::ZLIB ${CMAKE_DL_LIBS})

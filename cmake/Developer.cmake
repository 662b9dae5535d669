# Shortens the build for those who work on Parifold. Releases and packages use none of it.

find_program(CCACHE ccache)
if(CCACHE)
  # The settings let it cache sources that use a precompiled header, and share them among checkouts.
  set(launcher env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
    ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${launcher})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${launcher})
endif()

# A CPU with AVX2 has no use for the kernels of older instruction sets.
if(NOT CMAKE_CROSSCOMPILING)
  include(CheckSourceRuns)
  check_source_runs(C "int main(void) { return !__builtin_cpu_supports(\"avx2\"); }" HOST_HAS_AVX2)
  if(HOST_HAS_AVX2)
    list(APPEND disabled_simd_targets HWY_SSSE3 HWY_SSE4)
  endif()
endif()

# Compiles each folder's sources as one, except for those that match `apart`. Kernels stay apart,
# so that they compile as in a release and a change to one rebuilds nothing else.
function(compile_by_folder target apart)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  get_target_property(root ${target} SOURCE_DIR)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  list(FILTER sources EXCLUDE REGEX ${apart})
  foreach(source IN LISTS sources)
    get_filename_component(folder ${source} DIRECTORY)
    string(REGEX REPLACE "^(codes/standards|backends/(cuda|opencl))/.*" "\\1" folder "${folder}")
    string(MAKE_C_IDENTIFIER "all/${folder}" group)
    set_source_files_properties(${root}/${source} TARGET_DIRECTORY ${target}
      PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

function(shorten_build)
  set(headers algorithm array charconv cmath filesystem functional map memory mutex numeric optional
    ranges span string thread variant vector fmt/format.h)
  list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  target_precompile_headers(parifold_core PRIVATE ${headers})
  compile_by_folder(parifold_core "^backends/(cpu|host|osd|reference)/|/(noise|normalising).cpp")
  target_precompile_headers(parifold_cli PRIVATE ${headers})
  compile_by_folder(parifold_cli "/command_line.cpp")
  if(PARIFOLD_TESTS)
    target_precompile_headers(parifold_tests PRIVATE ${headers} <random> <gmock/gmock.h>)
    compile_by_folder(parifold_tests "_model.cpp|^support/")
  endif()
endfunction()
cmake_language(DEFER CALL shorten_build)

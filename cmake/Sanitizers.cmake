# Builds everything with -fsanitize=${PARIFOLD_SANITIZE}, and as quickly as it can, to fit in CI.
if(NOT PARIFOLD_SANITIZE)
  return()
endif()

set(options -fsanitize=${PARIFOLD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -g1)
# Clang finds a deprecated call within libstdc++ 12's stable_sort.
list(APPEND options -Wno-deprecated-declarations)
# The kernels are made for this CPU alone, instead of for five kinds.
list(APPEND options -march=native -DHWY_COMPILE_ONLY_STATIC)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${options}>")
add_link_options(-fsanitize=${PARIFOLD_SANITIZE})
# ASan alone misses an index that is past a span, but within its buffer.
add_compile_definitions(PARIFOLD_SANITIZED _GLIBCXX_ASSERTIONS)

# Optimising takes half the time of an average source. The linker keeps the first copy of an inline
# function, so the library's optimised ones must come first.
function(leave_unoptimised target)
  target_compile_options(${target} PRIVATE -O0)
  target_link_options(${target} PRIVATE
    LINKER:--whole-archive,$<TARGET_FILE:parifold_core>,--no-whole-archive)
endfunction()

function(shorten_sanitized_build)
  leave_unoptimised(parifold_cli)
  if(NOT PARIFOLD_TESTS)
    return()
  endif()
  leave_unoptimised(parifold_tests)
  # The tests' inner loops.
  set_source_files_properties(tests/support/frames.cpp tests/backends/qc_model.cpp
    tests/backends/fixed_point_model.cpp tests/backends/turbo_model.cpp TARGET_DIRECTORY parifold_tests
    PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
endfunction()
cmake_language(DEFER CALL shorten_sanitized_build)

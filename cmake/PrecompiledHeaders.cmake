# Precompiles the headers that most sources include, which shortens a build with tests.
set(headers algorithm array charconv cmath filesystem functional map memory mutex numeric optional
  ranges span string thread variant vector fmt/format.h)
list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
target_precompile_headers(parifold_core PRIVATE ${headers})
target_precompile_headers(parifold_cli PRIVATE ${headers})
target_precompile_headers(parifold_tests PRIVATE ${headers} <random> <gmock/gmock.h>)

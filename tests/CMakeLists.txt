file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^fuzz/")
if(NOT PARIFOLD_HAS_CUDA)
  list(FILTER sources EXCLUDE REGEX "^backends/cuda")
endif()
if(NOT PARIFOLD_HAS_OPENCL)
  list(FILTER sources EXCLUDE REGEX "^backends/opencl")
endif()
add_executable(parifold_tests ${sources})
target_include_directories(parifold_tests PRIVATE .)
target_compile_options(parifold_tests PRIVATE -O1)
target_link_libraries(parifold_tests PRIVATE
  parifold_core parifold_internals GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json)

# The part of OpenAirInterface's plug-in that needs none of its headers.
file(GLOB slot_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/adapters/oai_slot/*.cpp)
add_library(oai_slot OBJECT ${slot_sources})
target_include_directories(oai_slot INTERFACE ${PROJECT_SOURCE_DIR}/adapters)
target_link_libraries(oai_slot PRIVATE parifold_core parifold_internals)
target_link_libraries(parifold_tests PRIVATE oai_slot)

# One process for all, as the conformance tests share the reference's results.
add_test(NAME library COMMAND parifold_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

add_executable(example_decode ${PROJECT_SOURCE_DIR}/examples/decode.cpp)
target_link_libraries(example_decode PRIVATE parifold::parifold)
add_executable(example_reconcile ${PROJECT_SOURCE_DIR}/examples/reconcile.cpp)
target_link_libraries(example_reconcile PRIVATE parifold::parifold)
foreach(example nr_slot radio_loop)
  add_executable(example_${example} ${PROJECT_SOURCE_DIR}/examples/${example}.c)
  target_link_libraries(example_${example} PRIVATE parifold::parifold)
  set_target_properties(example_${example} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
endforeach()

foreach(tool design_ensemble search_rule)
  add_executable(${tool} ${PROJECT_SOURCE_DIR}/bench/${tool}.cpp)
  target_link_libraries(${tool} PRIVATE parifold_core parifold_internals)
endforeach()

add_executable(oai_test adapters/oai_test.c)
target_link_libraries(oai_test PRIVATE parifold_oai Threads::Threads m)
if(PARIFOLD_SANITIZE)
  # Clang links the sanitizers' C++ parts, which the library needs, only into a C++ program.
  set_target_properties(oai_test example_nr_slot example_radio_loop
    PROPERTIES LINKER_LANGUAGE CXX)
endif()

add_subdirectory(fuzz)

add_executable(parifold_tests
  support/allocation_count.cpp
  support/frames.cpp
  support/radio.cpp
  support/test_data.cpp
  support/vectors.cpp
  conformance/accuracy_test.cpp
  conformance/batches_test.cpp
  conformance/device_frames_test.cpp
  conformance/every_kernel.cpp
  conformance/evidence_test.cpp
  conformance/extremes_test.cpp
  conformance/inputs_test.cpp
  conformance/long_kernels_test.cpp
  conformance/properties_test.cpp
  conformance/scale_test.cpp
  conformance/standard_ldpc_test.cpp
  conformance/threads_test.cpp
  conformance/turbo_calls_test.cpp
  conformance/turbo_captures_test.cpp
  conformance/turbo_harq_test.cpp
  conformance/turbo_test.cpp
  alist_test.cpp
  c_api_test.cpp
  chains_test.cpp
  channel_test.cpp
  cpu_test.cpp
  cyclic_model.cpp
  decoder_test.cpp
  dvb_modes_test.cpp
  encoder_test.cpp
  fixed_point_model.cpp
  gpu_engine_test.cpp
  host_input_test.cpp
  ldpc_codes_test.cpp
  ledger_test.cpp
  long_code_test.cpp
  lte_code_test.cpp
  matrix_files_test.cpp
  simulation_test.cpp
  turbo_model.cpp)
if(PARIFOLD_HAS_CUDA)
  target_sources(parifold_tests PRIVATE cuda_context_test.cpp cuda_test.cpp)
endif()
if(PARIFOLD_HAS_OPENCL)
  target_sources(parifold_tests PRIVATE opencl_test.cpp)
endif()
target_include_directories(parifold_tests PRIVATE .)
target_compile_options(parifold_tests PRIVATE -O1)
target_link_libraries(parifold_tests PRIVATE
  parifold_core parifold_internals GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json)

# One process for all, as the conformance tests share the reference's results.
add_test(NAME library COMMAND parifold_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

add_executable(example_decode ${PROJECT_SOURCE_DIR}/examples/decode.cpp)
target_link_libraries(example_decode PRIVATE parifold::parifold)
add_executable(example_reconcile ${PROJECT_SOURCE_DIR}/examples/reconcile.cpp)
target_link_libraries(example_reconcile PRIVATE parifold::parifold)
add_executable(example_nr_slot ${PROJECT_SOURCE_DIR}/examples/nr_slot.c)
target_link_libraries(example_nr_slot PRIVATE parifold::parifold)
set_target_properties(example_nr_slot PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

add_executable(oai_test oai_test.c)
target_link_libraries(oai_test PRIVATE parifold_oai Threads::Threads m)
if(PARIFOLD_SANITIZE)
  # Clang links the sanitizers' C++ parts, which the library needs, only into a C++ program.
  set_target_properties(oai_test example_nr_slot PROPERTIES LINKER_LANGUAGE CXX)
endif()

add_subdirectory(fuzz)

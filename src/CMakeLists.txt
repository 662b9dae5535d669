# Each folder depends only on those above it.
add_library(parifold_core STATIC
  core/capacity.cpp
  core/confidence.cpp
  core/crc.cpp
  core/files_$<IF:$<PLATFORM_ID:Windows>,windows,posix>.cpp
  core/files_shared.cpp
  core/soft_types.cpp
  core/system_$<IF:$<PLATFORM_ID:Windows>,windows,posix>.cpp
  core/system_shared.cpp
  core/thread_pool.cpp

  codes/adapted_code.cpp
  codes/bch.cpp
  codes/block_code.cpp
  codes/ccsds_names.cpp
  codes/circulant_algebra.cpp
  codes/code.cpp
  codes/code_name.cpp
  codes/construction/edge_growth.cpp
  codes/construction/ensemble.cpp
  codes/construction/lifted_graph.cpp
  codes/construction/long_ensembles.cpp
  codes/dvb_names.cpp
  codes/echelon_form.cpp
  codes/encoder.cpp
  codes/families.cpp
  codes/fingerprint.cpp
  codes/frame_layout.cpp
  codes/ieee_names.cpp
  codes/ldpc_code.cpp
  codes/long_names.cpp
  codes/lte_interleaver.cpp
  codes/lte_names.cpp
  codes/lte_rate_matching.cpp
  codes/nr_graphs.cpp
  codes/nr_names.cpp
  codes/quasi_cyclic.cpp
  codes/sparse_matrix.cpp
  codes/standard_code.cpp
  codes/standard_ldpc.cpp
  codes/tables.cpp
  codes/turbo_encoder.cpp

  io/binary_frames.cpp
  io/code_files.cpp
  io/csv_cells.cpp
  io/csv_table.cpp
  io/element.cpp
  io/ensemble_file.cpp
  io/fields.cpp
  io/file_type.cpp
  io/frame_reader.cpp
  io/frame_writer.cpp
  io/heading.cpp
  io/input_file.cpp
  io/line_reader.cpp
  io/mat_file.cpp
  io/mat_frames.cpp
  io/matrices/alist_reader.cpp
  io/matrices/circulant_tables.cpp
  io/matrices/csc_files.cpp
  io/matrices/dense_text.cpp
  io/matrices/entries.cpp
  io/matrices/glance.cpp
  io/matrices/index_lists.cpp
  io/matrices/marks.cpp
  io/matrices/mat_matrix.cpp
  io/matrices/numpy_files.cpp
  io/matrices/pchk_file.cpp
  io/matrices/qc_file.cpp
  io/matrices/options.cpp
  io/matrices/recognition.cpp
  io/matrices/table.cpp
  io/matrices/text_lists.cpp
  io/matrices/writers.cpp
  io/npy.cpp
  io/npz.cpp
  io/number_lines.cpp
  io/octave_text.cpp
  io/output_file.cpp
  io/padded_stream.cpp
  io/positions.cpp
  io/text_frames.cpp
  io/transaction.cpp
  io/unpacking.cpp
  io/variables.cpp

  plan/chains.cpp
  plan/crc_tables.cpp
  plan/harq_state.cpp
  plan/layers.cpp
  plan/ldpc_block_plan.cpp
  plan/ldpc_method.cpp
  plan/ldpc_plan.cpp
  plan/node_table.cpp
  plan/team_plan.cpp
  plan/team_program.cpp
  plan/turbo_plan.cpp
  plan/turbo_tables.cpp
  plan/word_program.cpp
  plan/xor_program.cpp

  backends/host_frame.cpp
  backends/host_input.cpp
  backends/ldpc_block_tables.cpp
  backends/slot_budget.cpp
  backends/host_jobs/blocks.cpp
  backends/host_jobs/frames.cpp
  backends/host_jobs/engine.cpp
  backends/reference/belief_propagation.cpp
  backends/reference/ldpc.cpp
  backends/reference/turbo.cpp
  backends/cpu/cyclic_blocks.cpp
  backends/cpu/cyclic_engine.cpp
  backends/cpu/cyclic_frames.cpp
  backends/cpu/cyclic_lanes.cpp
  backends/cpu/cyclic_schedule.cpp
  backends/cpu/ldpc_engine.cpp
  backends/cpu/ldpc_kernels.cpp
  backends/cpu/ldpc_workers.cpp
  backends/cpu/llr_sample.cpp
  backends/cpu/turbo_decoder.cpp
  backends/cpu/turbo_windows.cpp

  runtime/buffer.cpp
  runtime/call.cpp
  runtime/decoder.cpp
  runtime/device_choice.cpp
  runtime/devices.cpp
  runtime/gpu_engine.cpp
  runtime/harq_buffer.cpp
  runtime/harq_file.cpp
  runtime/harq_scale.cpp
  runtime/mailbox.cpp
  runtime/mistakes.cpp
  runtime/one_shot_engine.cpp
  runtime/parcel.cpp
  runtime/resident_harq.cpp
  runtime/round_builder.cpp
  runtime/round_engine.cpp
  runtime/slot_engine.cpp
  runtime/staging.cpp

  simulation/benchmark.cpp
  simulation/channel.cpp
  simulation/counts.cpp
  simulation/device_frames.cpp
  simulation/device_trials.cpp
  simulation/failure_files.cpp
  simulation/frame_source.cpp
  simulation/host_trials.cpp
  simulation/ledger.cpp
  simulation/mpi.cpp
  simulation/noise.cpp
  simulation/random.cpp
  simulation/ranks.cpp
  simulation/results_file.cpp
  simulation/settings.cpp
  simulation/simulator.cpp
  simulation/test_frames.cpp
  simulation/worker.cpp

  c_api/code.cpp
  c_api/decoder.cpp
  c_api/status.cpp)

include(${PROJECT_SOURCE_DIR}/cmake/Tables.cmake)
set(tables ccsds dvb_s2 dvb_s2x dvb_t2 nr wifi wimax)
list(TRANSFORM tables REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/codes/tables/\\0.txt")
embed_tables(${CMAKE_CURRENT_BINARY_DIR}/tables.inc ${tables})
set_source_files_properties(codes/tables.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

set_source_files_properties(c_api/status.cpp PROPERTIES
  COMPILE_DEFINITIONS PARIFOLD_VERSION="${PROJECT_VERSION}")

target_compile_features(parifold_core PUBLIC cxx_std_20)
target_include_directories(parifold_core PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_include_directories(parifold_core SYSTEM PRIVATE
  ${BOOST_INCLUDE_DIR} ${MATIO_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR} ${ZIP_INCLUDE_DIR})

# For the command and the tests, which also use what is not public.
add_library(parifold_internals INTERFACE)
target_include_directories(parifold_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(parifold_internals INTERFACE
  fmt::fmt hwy::hwy nlohmann_json::nlohmann_json Threads::Threads)
# The kernels keep vectors in structs, which vectors of unknown length do not allow.
target_compile_definitions(parifold_internals INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  # Every such CPU has NEON, so nothing is chosen at run time. Highway 1.0 would still add a target
  # attribute, under which GCC cannot make an array of vectors, unless it is told of no auxv.h.
  target_compile_definitions(parifold_internals INTERFACE
    HWY_COMPILE_ONLY_STATIC TOOLCHAIN_MISS_SYS_AUXV_H)
endif()
target_link_libraries(parifold_core PRIVATE parifold_internals ${MATIO_LIBRARY} ${ZIP_LIBRARY} ZLIB::ZLIB
  ${CMAKE_DL_LIBS} $<$<PLATFORM_ID:Windows>:bcrypt>)

if(PARIFOLD_HAS_CUDA)
  target_sources(parifold_core PRIVATE
    backends/cuda/context.cpp
    backends/cuda/device.cpp
    backends/cuda/ldpc_blocks.cpp
    backends/cuda/ldpc_kernels.cpp
    backends/cuda/ldpc_slots.cu
    backends/cuda/on_chip.cpp
    backends/cuda/on_chip.cu
    backends/cuda/round_join.cu
    backends/cuda/streamed.cpp
    backends/cuda/streamed_chains.cu
    backends/cuda/streamed_iteration.cu
    backends/cuda/streamed_refill.cu
    backends/cuda/streamed_ties.cu
    backends/cuda/streamed_wide.cu
    backends/cuda/team_frames.cpp
    backends/cuda/team_launcher.cpp
    backends/cuda/team_listed.cu
    backends/cuda/team_shaped.cu
    backends/cuda/trials.cu
    backends/cuda/turbo.cpp
    backends/cuda/turbo_decode.cu
    backends/cuda/turbo_input.cu
    backends/cuda/turbo_output.cu)
  # The static runtime loads the driver when it is first used, so the program runs without one.
  target_link_libraries(parifold_internals INTERFACE CUDA::cudart_static)
  target_compile_options(parifold_internals INTERFACE
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;$<$<BOOL:${PARIFOLD_TESTS}>:-lineinfo>>")
  set_source_files_properties(backends/cuda/trials.cu PROPERTIES COMPILE_OPTIONS --fmad=false)
else()
  target_sources(parifold_core PRIVATE backends/cuda/absent.cpp)
endif()

if(PARIFOLD_HAS_OPENCL)
  target_sources(parifold_core PRIVATE
    backends/opencl/api.cpp
    backends/opencl/binary_cache.cpp
    backends/opencl/census.cpp
    backends/opencl/cyclic.cpp
    backends/opencl/device.cpp
    backends/opencl/function.cpp
    backends/opencl/ldpc_blocks.cpp
    backends/opencl/ldpc_kernels.cpp
    backends/opencl/limits.cpp
    backends/opencl/program.cpp
    backends/opencl/rounds.cpp
    backends/opencl/streamed.cpp
    backends/opencl/trials.cpp
    backends/opencl/turbo.cpp)
  target_include_directories(parifold_internals SYSTEM INTERFACE ${OPENCL_INCLUDE_DIR})
  file(GLOB kernels CONFIGURE_DEPENDS backends/opencl/kernels/*)
  embed_files(${CMAKE_CURRENT_BINARY_DIR}/kernels.inc ${kernels}
    ${CMAKE_CURRENT_SOURCE_DIR}/core/common_c.h
    ${CMAKE_CURRENT_SOURCE_DIR}/core/philox.h
    ${CMAKE_CURRENT_SOURCE_DIR}/plan/channel_math.h
    ${CMAKE_CURRENT_SOURCE_DIR}/plan/evidence.h
    ${CMAKE_CURRENT_SOURCE_DIR}/plan/repeats.h
    ${CMAKE_CURRENT_SOURCE_DIR}/plan/scale_fit.h
    ${CMAKE_CURRENT_SOURCE_DIR}/plan/scaling.h
    ${CMAKE_CURRENT_SOURCE_DIR}/plan/silence.h
    ${CMAKE_CURRENT_SOURCE_DIR}/plan/tie_search.h
    ${CMAKE_CURRENT_SOURCE_DIR}/plan/trial_types.h
    ${CMAKE_CURRENT_SOURCE_DIR}/plan/variable_kinds.h
    ${CMAKE_CURRENT_SOURCE_DIR}/backends/trial_kernels.cl)
  set_source_files_properties(backends/opencl/program.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
else()
  target_sources(parifold_core PRIVATE backends/opencl/absent.cpp)
endif()

# What users link. It exports the public interface alone.
add_library(parifold SHARED $<TARGET_OBJECTS:parifold_core>)
add_library(parifold::parifold ALIAS parifold)
target_compile_features(parifold INTERFACE cxx_std_20)
target_include_directories(parifold INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(parifold PRIVATE parifold_core)
export_only(parifold ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(parifold PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 LINKER_LANGUAGE CXX)

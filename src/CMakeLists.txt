file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.cu)
list(FILTER sources EXCLUDE REGEX "^core/os/.*_(posix|windows)\\.cpp$")
foreach(backend cuda opencl)
  string(TOUPPER PARIFOLD_HAS_${backend} is_built)
  if(${is_built})
    list(APPEND definitions ${is_built})
  else()
    list(FILTER sources EXCLUDE REGEX "^backends/${backend}/")
  endif()
endforeach()
if(WIN32)
  list(APPEND sources core/os/files_windows.cpp core/os/system_windows.cpp)
else()
  list(APPEND sources core/os/files_posix.cpp core/os/system_posix.cpp)
endif()
add_library(parifold_core STATIC ${sources})
target_compile_definitions(parifold_core PRIVATE ${definitions})

include(${PROJECT_SOURCE_DIR}/cmake/Tables.cmake)
file(GLOB_RECURSE tables CONFIGURE_DEPENDS codes/standards/*.txt)
embed_tables(${CMAKE_CURRENT_BINARY_DIR}/tables.inc ${tables})
target_include_directories(parifold_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

set_source_files_properties(c_api/status.cpp PROPERTIES
  COMPILE_DEFINITIONS PARIFOLD_VERSION="${PROJECT_VERSION}")

target_compile_features(parifold_core PUBLIC cxx_std_20)
target_include_directories(parifold_core PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_include_directories(parifold_core SYSTEM PRIVATE
  ${BOOST_INCLUDE_DIR} ${MATIO_INCLUDE_DIR} ${SODIUM_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR} ${ZIP_INCLUDE_DIR})

# For the command and the tests, which also use what is not public.
add_library(parifold_internals INTERFACE)
target_include_directories(parifold_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(parifold_internals INTERFACE
  fmt::fmt hwy::hwy nlohmann_json::nlohmann_json Threads::Threads)
list(JOIN disabled_simd_targets | disabled)
target_compile_definitions(parifold_internals INTERFACE "HWY_DISABLED_TARGETS=(${disabled})")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  # Every such CPU has NEON, so nothing is chosen at run time. Highway 1.0 would still add a target
  # attribute, under which GCC cannot make an array of vectors, unless it is told of no auxv.h.
  target_compile_definitions(parifold_internals INTERFACE
    HWY_COMPILE_ONLY_STATIC TOOLCHAIN_MISS_SYS_AUXV_H)
endif()
target_link_libraries(parifold_core PRIVATE parifold_internals ${MATIO_LIBRARY} ${SODIUM_LIBRARY}
  ${ZIP_LIBRARY} ZLIB::ZLIB ${CMAKE_DL_LIBS} $<$<PLATFORM_ID:Windows>:bcrypt>)

if(PARIFOLD_HAS_CUDA)
  # The static runtime loads the driver when it is first used, so the program runs without one.
  target_link_libraries(parifold_internals INTERFACE CUDA::cudart_static)
  target_compile_options(parifold_internals INTERFACE
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;$<$<BOOL:${PARIFOLD_TESTS}>:-lineinfo>>")
  set_source_files_properties(backends/cuda/device/frames.cu PROPERTIES COMPILE_OPTIONS --fmad=false)
endif()

if(PARIFOLD_HAS_OPENCL)
  target_include_directories(parifold_internals SYSTEM INTERFACE ${OPENCL_INCLUDE_DIR})
  # The texts that are C, and so may be OpenCL too.
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *.cl *.h)
  embed_files(${CMAKE_CURRENT_BINARY_DIR}/kernels.inc ${kernels})
endif()

# What users link. It exports the public interface alone.
add_library(parifold SHARED $<TARGET_OBJECTS:parifold_core>)
add_library(parifold::parifold ALIAS parifold)
target_compile_features(parifold INTERFACE cxx_std_20)
target_include_directories(parifold INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(parifold PRIVATE parifold_core)
export_only(parifold ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(parifold PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 LINKER_LANGUAGE CXX)

add_library(parifold_oai SHARED oai/turbo_rx_gpu.cpp)
target_include_directories(parifold_oai PUBLIC oai)
target_link_libraries(parifold_oai PRIVATE parifold_core parifold_internals)
export_only(parifold_oai ${CMAKE_CURRENT_SOURCE_DIR}/oai/exports.map)

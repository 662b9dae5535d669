# The plug-in, and a second one that compares it with OpenAirInterface's own.
cmake_minimum_required(VERSION 3.20)
project(oai_compare LANGUAGES C CXX)

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_subdirectory(../../../adapters/oai_slot plugin)
add_library(ldpc_compare MODULE compare.c)
target_link_libraries(ldpc_compare PRIVATE oai_headers ${CMAKE_DL_LIBS})

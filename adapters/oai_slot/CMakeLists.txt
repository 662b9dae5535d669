# OpenAirInterface's LDPC plug-in. It is a project of its own, because it compiles against the
# headers of the user's tree. See docs/how-to/openairinterface.md.
cmake_minimum_required(VERSION 3.20)
project(parifold_oai_slot LANGUAGES C CXX)

set(OAI_SOURCE_DIR "" CACHE PATH "The root of OpenAirInterface's source tree")
set(interface openair1/PHY/CODING/nrLDPC_coding/nrLDPC_coding_interface.h)
if(NOT EXISTS "${OAI_SOURCE_DIR}/${interface}")
  message(FATAL_ERROR "Set OAI_SOURCE_DIR to a tree of OpenAirInterface that has ${interface}. "
    "It is '${OAI_SOURCE_DIR}' now.")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
find_package(parifold 0.2 REQUIRED)
find_package(Threads REQUIRED)

# What the interface's header needs. The sizes are for other structs, which the plug-in never uses.
add_library(oai_headers INTERFACE)
set(folders . common/utils executables nfapi/open-nFAPI/common/public_inc
  nfapi/open-nFAPI/nfapi/public_inc openair1 openair2 openair2/COMMON radio/COMMON)
list(TRANSFORM folders PREPEND "${OAI_SOURCE_DIR}/")
target_include_directories(oai_headers SYSTEM INTERFACE ${folders})
target_compile_definitions(oai_headers INTERFACE MAX_NUM_CCs=1 NB_ANTENNAS_RX=4 NB_ANTENNAS_TX=4)
# The headers warn if assertions are off.
target_compile_options(oai_headers INTERFACE -UNDEBUG)

add_library(plugin_entries OBJECT plugin.c)
target_link_libraries(plugin_entries PRIVATE oai_headers)
set_target_properties(plugin_entries PROPERTIES C_STANDARD 11 POSITION_INDEPENDENT_CODE ON)

add_library(ldpc_parifold MODULE segment_shape.cpp slot.cpp slot_decoder.cpp slot_encoder.cpp)
target_compile_features(ldpc_parifold PRIVATE cxx_std_20)
target_link_libraries(ldpc_parifold PRIVATE plugin_entries parifold::parifold Threads::Threads)
target_link_options(ldpc_parifold PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/exports.map)
set_target_properties(ldpc_parifold PROPERTIES
  LINK_DEPENDS ${PROJECT_SOURCE_DIR}/exports.map INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ldpc_parifold LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

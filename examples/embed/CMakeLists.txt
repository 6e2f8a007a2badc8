# Compiles a shader into a C header with the glslangValidator that FindVulkan finds.
cmake_minimum_required(VERSION 3.24)
project(embed C)
find_package(Vulkan REQUIRED COMPONENTS glslangValidator)

add_custom_command(
  OUTPUT fill.h
  COMMAND Vulkan::glslangValidator -V --quiet --vn fill --depfile fill.h.d
          ${CMAKE_CURRENT_SOURCE_DIR}/fill.comp -o fill.h
  DEPFILE fill.h.d
  VERBATIM)

add_executable(embed main.c fill.h)
target_include_directories(embed PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

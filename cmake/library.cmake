# The shared and the static library, made from one set of objects.
include(GNUInstallDirs)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)

# Only the files named for an instruction set are built with it, so the result runs on any x86-64.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  file(GLOB_RECURSE avx2_sources src/*_avx2.c)
  file(GLOB_RECURSE avx512_sources src/*_avx512.c)
  set(avx2_flags -mavx2 -mbmi -mbmi2 -mpopcnt)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi
                   -mavx512vbmi2)
  set_source_files_properties(${avx2_sources} PROPERTIES COMPILE_OPTIONS "${avx2_flags}")
  set_source_files_properties(${avx512_sources} PROPERTIES COMPILE_OPTIONS "${avx512_flags}")
else()
  list(FILTER sources EXCLUDE REGEX "_avx(2|512)\\.c$")
endif()
set_source_files_properties(src/base/version.c PROPERTIES
                            COMPILE_DEFINITIONS TKM_VERSION="${PROJECT_VERSION}")

include(cmake/recipes.cmake)
add_library(tokenmill_objects OBJECT ${sources} ${PROJECT_BINARY_DIR}/recipes.c)
target_include_directories(tokenmill_objects PRIVATE include src)
target_compile_options(tokenmill_objects PRIVATE -fno-semantic-interposition)
target_link_libraries(tokenmill_objects PRIVATE tokenmill::dependencies)

foreach(kind static shared)
  string(TOUPPER ${kind} type)
  add_library(tokenmill_${kind} ${type} $<TARGET_OBJECTS:tokenmill_objects>)
  set_target_properties(tokenmill_${kind} PROPERTIES OUTPUT_NAME tokenmill)
  target_include_directories(tokenmill_${kind} PUBLIC
                             $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(tokenmill_${kind} PRIVATE tokenmill::dependencies)
endforeach()
set_target_properties(tokenmill_shared PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR} EXPORT_NAME tokenmill)
set_target_properties(tokenmill_static PROPERTIES EXPORT_NAME static)

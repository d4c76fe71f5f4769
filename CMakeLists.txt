cmake_minimum_required(VERSION 3.20)
project(tokenmill VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Exact, fast tokenization and dataset packing for language models")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
option(TOKENMILL_TESTS "Build the C tests" OFF)
option(TOKENMILL_WERROR "Treat warnings as errors" OFF)
set(TOKENMILL_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Libraries from outside the system's folders, such as conda's, are then found after installing too.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON CACHE BOOL "Keep the dependencies' folders in the RPATH")
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes
                    -Wmissing-prototypes -Wvla -Wno-missing-field-initializers
                    -Werror=implicit-function-declaration)
if(TOKENMILL_WERROR)
  add_compile_options(-Werror)
endif()
if(TOKENMILL_SANITIZE)
  # Light optimization and line tables only: such a build is compiled as often as it is run.
  add_compile_options(-fsanitize=${TOKENMILL_SANITIZE} -fno-sanitize-recover=all -O1 -g1 -UNDEBUG
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TOKENMILL_SANITIZE})
endif()

# conda-forge has no libcsv, and the lack of one input format should not stop the build there.
include(CheckIncludeFile)
if(NOT TOKENMILL_CSV)
  unset(TOKENMILL_CSV CACHE)
endif()
check_include_file(csv.h TOKENMILL_CSV)
if(NOT TOKENMILL_CSV)
  message(NOTICE "libcsv was not found, so this build will refuse CSV and TSV input")
  add_compile_definitions(TKM_WITHOUT_LIBCSV)
endif()

include(cmake/dependencies.cmake)
include(cmake/library.cmake)
include(cmake/command.cmake)
include(cmake/install.cmake)
add_subdirectory(python)
if(TOKENMILL_TESTS)
  enable_testing()
  include(cmake/tests.cmake)
endif()

# find_package(tokenmill) gives tokenmill::tokenmill, the shared library.
# find_package(tokenmill COMPONENTS static) also gives tokenmill::static, which needs the
# development files of the libraries that it uses.
include(${CMAKE_CURRENT_LIST_DIR}/tokenmill-shared.cmake)
if("static" IN_LIST tokenmill_FIND_COMPONENTS AND NOT TARGET tokenmill::static)
  include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/tokenmill-static.cmake)
endif()

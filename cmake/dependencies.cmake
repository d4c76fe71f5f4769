# Defines tokenmill::dependencies. Installed with the package, for users of the static library.
set(tokenmill_pkg_modules jansson libpcre2-8 libxxhash libcrypto yaml-0.1 libzstd libisal liblzma
                          liblz4 libbrotlidec libarchive)
# These lack a pkg-config file in Debian or in conda-forge.
set(tokenmill_plain_libraries snappy)
if(TOKENMILL_CSV)
  list(APPEND tokenmill_plain_libraries csv)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(TOKENMILL_MODULES REQUIRED QUIET IMPORTED_TARGET ${tokenmill_pkg_modules})
add_library(tokenmill::dependencies INTERFACE IMPORTED)
target_link_libraries(tokenmill::dependencies INTERFACE PkgConfig::TOKENMILL_MODULES
                      Threads::Threads m ${CMAKE_DL_LIBS})
foreach(name ${tokenmill_plain_libraries})
  find_library(TOKENMILL_LIBRARY_${name} ${name} REQUIRED)
  target_link_libraries(tokenmill::dependencies INTERFACE ${TOKENMILL_LIBRARY_${name}})
endforeach()

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tokenmill)

install(TARGETS tokenmill)
install(PROGRAMS ${PROJECT_BINARY_DIR}/tokenmill-storage TYPE BIN)
install(DIRECTORY include/tokenmill TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
# `make llama` builds it. The command and the library look for it in lib, also where that is lib64.
install(PROGRAMS ${PROJECT_BINARY_DIR}/libtokenmill-llama.so DESTINATION lib OPTIONAL)
install(DIRECTORY recipes DESTINATION ${CMAKE_INSTALL_DATADIR}/tokenmill)
foreach(kind shared static)
  install(TARGETS tokenmill_${kind} EXPORT ${kind})
  install(EXPORT ${kind} NAMESPACE tokenmill:: FILE tokenmill-${kind}.cmake
          DESTINATION ${package_folder})
endforeach()

write_basic_package_version_file(tokenmill-config-version.cmake COMPATIBILITY SameMajorVersion)
configure_file(cmake/tokenmill-config.cmake.in tokenmill-config.cmake @ONLY)
install(FILES cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/tokenmill-config.cmake
              ${PROJECT_BINARY_DIR}/tokenmill-config-version.cmake DESTINATION ${package_folder})

# The paths start from the file's own folder, so `cmake --install --prefix` and moving both work.
set(pc_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pc_includedir ${pc_folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
# Debian's libarchive.pc names libraries whose development packages it does not bring, so linking
# libtokenmill.a would fail on those. The shared libarchive finds them by itself.
set(pc_requires ${tokenmill_pkg_modules})
list(REMOVE_ITEM pc_requires libarchive)
list(JOIN pc_requires " " pc_requires)
list(JOIN tokenmill_plain_libraries " -l" pc_libraries)
string(APPEND pc_libraries " -larchive")
configure_file(cmake/tokenmill.pc.in tokenmill.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tokenmill.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

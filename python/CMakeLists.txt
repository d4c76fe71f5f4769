# The extension module. Outside pip it is built wherever Python's headers are found, and the folder
# "python" of the build is then a place to import the package from.
if(SKBUILD)
  set(python_need REQUIRED)
elseif(CMAKE_CROSSCOMPILING OR TOKENMILL_SANITIZE)
  return()
endif()
find_package(Python 3.10 QUIET ${python_need} COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/tokenmill)
file(GLOB native_sources CONFIGURE_DEPENDS native/*.c)
add_library(tokenmill_python MODULE ${native_sources})
set_target_properties(tokenmill_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_definitions(tokenmill_python PRIVATE Py_LIMITED_API=0x030A0000 PY_SSIZE_T_CLEAN)
target_link_libraries(tokenmill_python PRIVATE Python::Module tokenmill_static
                      tokenmill::dependencies)
# Another libtokenmill in the same process must not take the place of this one's functions.
target_link_options(tokenmill_python PRIVATE LINKER:--exclude-libs,ALL)
add_dependencies(tokenmill_python tokenmill)

if(SKBUILD)
  install(TARGETS tokenmill_python DESTINATION tokenmill COMPONENT python)
  install(TARGETS tokenmill DESTINATION tokenmill/bin COMPONENT python)
else()
  file(MAKE_DIRECTORY ${package}/bin)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/tokenmill ${package}/bin/tokenmill SYMBOLIC)
  file(GLOB package_files CONFIGURE_DEPENDS tokenmill/*.*)
  foreach(path ${package_files})
    get_filename_component(name ${path} NAME)
    file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
  endforeach()
endif()

# The command. Its list of subcommands is the list of files in cli/commands.
file(GLOB command_sources CONFIGURE_DEPENDS cli/commands/*.c)
foreach(source ${command_sources})
  get_filename_component(name ${source} NAME_WE)
  string(APPEND command_declarations "extern const cli_command cli_command_${name};\n")
  string(APPEND command_addresses "&cli_command_${name}, ")
endforeach()
configure_file(cmake/commands.c.in commands.c @ONLY)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(tokenmill ${cli_sources} ${PROJECT_BINARY_DIR}/commands.c)
target_include_directories(tokenmill PRIVATE cli)
target_link_libraries(tokenmill PRIVATE tokenmill_static tokenmill::dependencies)
configure_file(python/tokenmill/storage/_client.py tokenmill-storage COPYONLY)

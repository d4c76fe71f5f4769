# The man page and the completion scripts, which the command prints. So it must be able to run here.
if(SKBUILD OR TOKENMILL_SANITIZE OR (CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR))
  return()
endif()

function(install_printed name destination)
  add_custom_command(OUTPUT printed/${name} COMMAND tokenmill ${ARGN} > printed/${name}
                     DEPENDS tokenmill VERBATIM)
  install(FILES ${PROJECT_BINARY_DIR}/printed/${name} DESTINATION ${destination})
  set(printed ${printed} printed/${name} PARENT_SCOPE)
endfunction()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/printed)
set(data ${CMAKE_INSTALL_DATADIR})
install_printed(tokenmill.1 ${CMAKE_INSTALL_MANDIR}/man1 manual --format man)
install_printed(tokenmill.bash ${data}/bash-completion/completions completion bash)
install_printed(_tokenmill ${data}/zsh/site-functions completion zsh)
install_printed(tokenmill.fish ${data}/fish/vendor_completions.d completion fish)
add_custom_target(manual ALL DEPENDS ${printed})

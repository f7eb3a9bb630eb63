# What `cmake --install` and the .deb hold.
set(notices ${PROJECT_BINARY_DIR}/THIRD-PARTY-NOTICES)
configure_file(${PROJECT_SOURCE_DIR}/deploy/third-party-notices.txt ${notices} COPYONLY)
file(READ ${WEIR_LIBRDKAFKA}/LICENSES.txt licences)
file(APPEND ${notices} "\nThis build includes a modified librdkafka, under these licences.\n\n${licences}")

# install_printed(FILE FOLDER ARGUMENT...) installs what weir prints for those arguments.
function(install_printed name folder)
  set(path ${PROJECT_BINARY_DIR}/printed/${name})
  list(JOIN ARGN " " arguments)
  install(CODE "
    file(MAKE_DIRECTORY \"${PROJECT_BINARY_DIR}/printed\")
    execute_process(COMMAND \"$<TARGET_FILE:weir>\" ${arguments} OUTPUT_FILE \"${path}\"
                    COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${path} DESTINATION ${folder})
endfunction()

install(TARGETS weir)
install_printed(weir.1 ${CMAKE_INSTALL_MANDIR}/man1 manual)
install_printed(weir ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completion bash)
install_printed(_weir ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions completion zsh)
install_printed(weir.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d completion fish)
install(DIRECTORY deploy/monitoring DESTINATION ${CMAKE_INSTALL_DATADIR}/weir)
install(DIRECTORY deploy/systemd/ DESTINATION lib/systemd/system)
install(FILES ${notices} DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md CONTRIBUTING.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL
        PATTERN .weir EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Weir developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Declarative SQL pipelines beside Kafka, exactly once")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Weir is one native binary that runs Lakeflow (Spark Declarative Pipelines)\nSQL on Kafka topics and files.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib/weir)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, tzdata")
include(CPack)

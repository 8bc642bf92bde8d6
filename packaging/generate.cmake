# Has PROGRAM write its man page and completions in FOLDER, and adds the .deb's changelog.
cmake_minimum_required(VERSION 3.25)

file(MAKE_DIRECTORY ${FOLDER})
# `completion` wants to know a home, though it reads none, and a build may have no HOME.
set(ENV{EXEAT_HOME} ${FOLDER})
# LeakSanitizer fails where tracing is forbidden, as in some build containers.
set(ENV{ASAN_OPTIONS} detect_leaks=0)

foreach(shell bash zsh fish)
  execute_process(COMMAND ${PROGRAM} completion ${shell}
    OUTPUT_FILE ${FOLDER}/exeat.${shell} COMMAND_ERROR_IS_FATAL ANY)
endforeach()

execute_process(COMMAND ${PROGRAM} __manual
  OUTPUT_VARIABLE SECTIONS OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
# Both honour SOURCE_DATE_EPOCH.
string(TIMESTAMP DAY "%Y-%m-%d" UTC)
string(TIMESTAMP TIME "%a, %d %b %Y %H:%M:%S +0000" UTC)
configure_file(${CMAKE_CURRENT_LIST_DIR}/exeat.1.in ${FOLDER}/exeat.1 @ONLY)
configure_file(${CMAKE_CURRENT_LIST_DIR}/debian/changelog.in ${FOLDER}/changelog @ONLY)
execute_process(COMMAND gzip --best --no-name --force exeat.1 changelog
  WORKING_DIRECTORY ${FOLDER} COMMAND_ERROR_IS_FATAL ANY)

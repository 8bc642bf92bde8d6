# cpack reads this first. Without dpkg-shlibdeps it would make a package that names no library.
find_program(shlibdeps dpkg-shlibdeps)
find_program(file_program file)
if(CPACK_GENERATOR STREQUAL "DEB" AND NOT (shlibdeps AND file_program))
  message(FATAL_ERROR "a .deb needs dpkg-shlibdeps and file; install the packages dpkg-dev and file")
endif()

# BLASTOFF_SANITIZE instruments everything but the shim's entry points, which must end in a jump.
if(BLASTOFF_SANITIZE)
  add_compile_options(-fsanitize=${BLASTOFF_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${BLASTOFF_SANITIZE})
endif()

# The quick job takes ready-made the two things that are slowest to compile and that it has no need to check: fmt, and
# the entry points, from the ordinary build in this folder.
if(BLASTOFF_QUICK_FROM)
  find_package(fmt REQUIRED)
  add_compile_options(-UFMT_HEADER_ONLY)
  link_libraries(fmt::fmt)
  set(entry_points exports.cpp.o loader_exports.cpp.o)
  list(TRANSFORM entry_points PREPEND ${BLASTOFF_QUICK_FROM}/interpose/CMakeFiles/blastoff.dir/)
  cmake_language(DEFER CALL set_property TARGET blastoff PROPERTY SOURCES ${entry_points})
endif()

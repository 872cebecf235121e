cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)

find_package(blastoff ${WANTED_VERSION} REQUIRED)
add_executable(consumer consumer.c)
target_link_libraries(consumer PRIVATE blastoff::blastoff)

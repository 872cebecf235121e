cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES C)

find_package(blastoff ${WANTED_VERSION} REQUIRED)
add_executable(consumer consumer.c)
target_link_libraries(consumer PRIVATE blastoff::blastoff)

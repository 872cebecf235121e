# Small real programs and libraries. None of them knows of blastoff, except the two that link it.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_CXX_VISIBILITY_PRESET default)
find_library(OPENBLAS_LIBRARY openblas REQUIRED)
find_library(OPENBLAS64_LIBRARY libopenblas64.so.0 REQUIRED)

add_executable(host host.cpp)
target_link_libraries(host PRIVATE ${OPENBLAS_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(host PROPERTIES ENABLE_EXPORTS ON)

add_executable(endurance endurance.cpp)
target_link_libraries(endurance PRIVATE ${OPENBLAS_LIBRARY})

add_executable(linked_alone ${PROJECT_SOURCE_DIR}/examples/matrix_products.cpp)
target_link_libraries(linked_alone PRIVATE blastoff)

add_executable(extensions extensions.c)
target_link_libraries(extensions PRIVATE blastoff)

add_library(faulty_opencl MODULE device_memory.cpp fault_plan.cpp faulty_commands.cpp faulty_opencl.cpp)
target_link_libraries(faulty_opencl PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(faulty_opencl SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
if(NOT BLASTOFF_SANITIZE)
  target_sources(faulty_opencl PRIVATE faulty_libc.cpp)  # A sanitizer replaces the same functions.
endif()
if(BLASTOFF_SANITIZE STREQUAL thread)
  # Its resolvers run before the sanitizer has started.
  target_compile_options(faulty_opencl PRIVATE --param=tsan-instrument-func-entry-exit=0)
endif()

add_library(first_reader MODULE first_reader.cpp)
target_link_libraries(first_reader PRIVATE ${CMAKE_DL_LIBS})

add_library(fake_load MODULE fake_load.cpp)
target_link_libraries(fake_load PRIVATE ${CMAKE_DL_LIBS})
add_library(slow_blas MODULE slow_blas.cpp)
target_link_libraries(slow_blas PRIVATE -Wl,--no-as-needed ${OPENBLAS_LIBRARY} ${CMAKE_DL_LIBS})
add_library(openmp_blas MODULE slow_blas.cpp)
find_library(REFERENCE_BLAS_LIBRARY libblas.so.3 PATH_SUFFIXES blas REQUIRED)
target_link_libraries(openmp_blas PRIVATE -Wl,--no-as-needed ${REFERENCE_BLAS_LIBRARY} gomp ${CMAKE_DL_LIBS})

add_library(partial_blas MODULE partial_blas.c)
# The first stands for R, and the second has another library's dqrls.
add_library(linpack MODULE linpack.c)
target_link_libraries(linpack PRIVATE m ${OPENBLAS_LIBRARY})
add_library(foreign_dqrls MODULE foreign_dqrls.c)
target_link_libraries(foreign_dqrls PRIVATE -Wl,--no-as-needed ${OPENBLAS_LIBRARY})
add_library(marked_blas SHARED marked_blas.cpp)

function(add_plugin name integer blas)
  add_library(plugin_${name} MODULE plugin.cpp)
  target_compile_definitions(plugin_${name} PRIVATE BLAS_INT=${integer})
  target_compile_options(plugin_${name} PRIVATE -O2)
  target_link_libraries(plugin_${name} PRIVATE ${blas})
endfunction()
add_plugin(marked int marked_blas)
add_plugin(openblas int ${OPENBLAS_LIBRARY})
add_plugin(openblas64 long ${OPENBLAS64_LIBRARY})

function(add_copies integer blas)
  add_library(slow_copy_${integer} SHARED slow_copy.cpp)
  target_compile_definitions(slow_copy_${integer} PUBLIC BLAS_INT=${integer})
  target_link_libraries(slow_copy_${integer} PRIVATE -Wl,--no-as-needed ${blas} ${CMAKE_DL_LIBS})
  add_executable(copies_${integer} copies.cpp)
  target_link_libraries(copies_${integer} PRIVATE slow_copy_${integer} Threads::Threads ${CMAKE_DL_LIBS})
endfunction()
add_copies(int ${OPENBLAS_LIBRARY})
add_copies(long ${OPENBLAS64_LIBRARY})

# Reference BLAS has no threads, which would bring hazards of their own to forks and exits.
add_executable(lifetimes lifetimes.cpp)
target_link_libraries(lifetimes PRIVATE ${REFERENCE_BLAS_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})

find_package(spdlog REQUIRED)
add_executable(own_spdlog own_spdlog.cpp)
target_link_libraries(own_spdlog PRIVATE spdlog::spdlog ${OPENBLAS_LIBRARY})

add_library(cutting_loader MODULE cutting_loader.cpp)
target_include_directories(cutting_loader SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})

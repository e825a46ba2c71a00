cmake_minimum_required(VERSION 3.18)
file(STRINGS include/fewop.h version_line REGEX "define FEWOP_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(fewop VERSION ${version} DESCRIPTION "An algebraic expression optimizer" LANGUAGES C)

option(BUILD_TESTING "Build the tests, which need Criterion" ON)
option(FEWOP_WERROR "Treat warnings as errors" OFF)
set(FEWOP_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
# Folding and the interpreter must round every operation, as the machine code does.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno)
if(FEWOP_WERROR)
  add_compile_options(-Werror)
endif()
if(FEWOP_SANITIZE)
  add_compile_options(-fsanitize=${FEWOP_SANITIZE} -fno-sanitize-recover=all -g1 -O1)
  add_link_options(-fsanitize=${FEWOP_SANITIZE})
  # With checks in each of its computed jumps, the interpreter's loop takes minutes to optimize.
  set_source_files_properties(codegen/interp/interp.c PROPERTIES COMPILE_OPTIONS -O0)
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CORE REQUIRED IMPORTED_TARGET mpfr gmp libffi)
set(FEWOP_LIBRARIES PkgConfig::CORE Threads::Threads m)

set(folders support ir parse normalize factorize fma runtime codegen codegen/text codegen/interp
            rewrite api)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND folders codegen/x86)
  find_library(SLEEF_LIBRARY sleef REQUIRED)
  find_library(ZYDIS_LIBRARY Zydis REQUIRED)
  list(APPEND FEWOP_LIBRARIES ${SLEEF_LIBRARY} ${ZYDIS_LIBRARY})
  set(FEWOP_X86_LIBRARIES sleef Zydis)
endif()
list(TRANSFORM folders APPEND "/*.c" OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})

add_library(fewop_objects OBJECT ${sources})
target_include_directories(fewop_objects PRIVATE . include)
target_link_libraries(fewop_objects PRIVATE ${FEWOP_LIBRARIES})

# The library with its insides showing, for the tests.
add_library(fewop_internal STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:fewop_objects>)
target_include_directories(fewop_internal PUBLIC . include)
target_link_libraries(fewop_internal PUBLIC ${FEWOP_LIBRARIES})

add_library(fewop_shared SHARED $<TARGET_OBJECTS:fewop_objects>)
set_target_properties(fewop_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

# One object whose hidden symbols are local, so that the archive too exports only fewop_*.
add_custom_command(
  OUTPUT libfewop.o
  COMMAND ${CMAKE_LINKER} -r -o libfewop.o $<TARGET_OBJECTS:fewop_objects>
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden libfewop.o
  DEPENDS fewop_objects $<TARGET_OBJECTS:fewop_objects>
  COMMAND_EXPAND_LISTS)
add_library(fewop_static STATIC libfewop.o)

foreach(library fewop_shared fewop_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME fewop LINKER_LANGUAGE C)
  target_include_directories(${library} INTERFACE include)
  target_link_libraries(${library} PRIVATE ${FEWOP_LIBRARIES})
endforeach()

if(BUILD_TESTING)
  enable_testing()
endif()
foreach(folder cli packaging python examples bench tests)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

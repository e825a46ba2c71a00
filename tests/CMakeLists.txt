if(NOT BUILD_TESTING)
  return()
endif()
pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC fewop_internal PkgConfig::CRITERION)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                               BINARY_DIR="${PROJECT_BINARY_DIR}")

# Each folder of C files is one Criterion program, test_<folder>, unless it brings its own rules.
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(REMOVE_ITEM entries support cases CMakeLists.txt)
foreach(folder ${entries})
  file(GLOB test_sources CONFIGURE_DEPENDS ${folder}/*.c)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  elseif(test_sources)
    add_executable(test_${folder} ${test_sources})
    target_link_libraries(test_${folder} PRIVATE test_support)
    add_test(NAME ${folder} COMMAND test_${folder})
    # Criterion passes a test whose process reports a leak only as it exits.
    set_tests_properties(${folder} PROPERTIES FAIL_REGULAR_EXPRESSION "Sanitizer")
  endif()
endforeach()

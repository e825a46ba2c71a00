# The tests run the program as a user does, so a build for another processor has none.
if(CMAKE_CROSSCOMPILING)
  return()
endif()
find_program(PYTHON_PROGRAM python3 REQUIRED)
file(GLOB modules CONFIGURE_DEPENDS *_test.py)
foreach(module ${modules})
  get_filename_component(name ${module} NAME_WE)
  string(REPLACE "_test" "" topic ${name})
  add_test(NAME cli_${topic} COMMAND ${PYTHON_PROGRAM} -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(cli_${topic} PROPERTIES ENVIRONMENT
                       "FEWOP_BUILD=${PROJECT_BINARY_DIR};FEWOP_SANITIZE=${FEWOP_SANITIZE}")
endforeach()

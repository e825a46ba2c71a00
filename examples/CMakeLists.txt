if(NOT BUILD_TESTING)
  return()
endif()

# Builds NAME.c as example_NAME, with a test that it prints `expected` and nothing else.
function(add_example name expected)
  add_executable(example_${name} ${name}.c)
  target_link_libraries(example_${name} PRIVATE fewop_shared)
  add_test(NAME example_${name} COMMAND example_${name})
  string(REPLACE "." "\\." pattern "${expected}")
  set_tests_properties(example_${name} PROPERTIES PASS_REGULAR_EXPRESSION "^${pattern}\n$")
endfunction()

add_example(embed "5")
add_example(callback "9.81 N\n26.49 N\n76.52 N")
add_example(sweep "damping 0.1: gain 5.025 at 0.990
damping 0.2: gain 2.552 at 0.959
damping 0.3: gain 1.747 at 0.906")
add_example(ode "at t = 1: -9.3786 -8.3570 29.3623")

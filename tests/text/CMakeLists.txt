add_executable(test_text decimal_test.c print_test.c)
target_link_libraries(test_text PRIVATE test_support ${CMAKE_DL_LIBS})
add_test(NAME text COMMAND test_text)

# The system's Python, for which the package lists install NumPy and SciPy.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin)
add_test(NAME languages COMMAND ${SYSTEM_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/languages_test.py
                                $<TARGET_FILE:fewop>)

find_program(SYSTEM_PYTHON python3 HINTS /usr/bin)
add_test(NAME rewrite COMMAND ${SYSTEM_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/rewrite_test.py
                              $<TARGET_FILE:fewop>)

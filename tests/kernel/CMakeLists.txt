file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(test_kernel ${sources})
set_target_properties(test_kernel PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(test_kernel PRIVATE test_support)
# For memory_test.c, which fails the library's allocations one by one.
target_link_options(test_kernel PRIVATE "LINKER:--wrap=malloc,--wrap=aligned_alloc")
add_test(NAME kernel COMMAND test_kernel)

add_executable(test_threads threads/main.c exercise.c)
set_target_properties(test_threads PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(test_threads PRIVATE fewop_internal)
add_test(NAME threads COMMAND test_threads)

add_executable(bench_parse readers.c)
target_link_libraries(bench_parse PRIVATE fewop_internal)

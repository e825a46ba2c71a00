add_executable(bench_print EXCLUDE_FROM_ALL print.c)
target_link_libraries(bench_print PRIVATE fewop_internal)
target_compile_definitions(bench_print PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")

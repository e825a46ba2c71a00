# The timed loops, which bench/harness loads.
file(GLOB race_sources CONFIGURE_DEPENDS *.c)
add_library(bench_race MODULE ${race_sources})
target_link_libraries(bench_race PRIVATE fewop_shared m)
set_target_properties(bench_race PROPERTIES C_VISIBILITY_PRESET default)
# Every contender is called from these loops, so their place in a cache line must not vary.
target_compile_options(bench_race PRIVATE -falign-functions=64 -falign-loops=32)

# Tests of the library as a whole, which need a process or a linker of their own.

# Fails each of the library's own allocations in turn.
add_executable(allocation_sweep allocation_sweep.c)
target_link_libraries(allocation_sweep PRIVATE fewop_static)
foreach(function malloc calloc realloc aligned_alloc posix_memalign free)
  target_link_options(allocation_sweep PRIVATE -Wl,--wrap=${function})
endforeach()
add_test(NAME allocation_sweep COMMAND allocation_sweep)

if(FEWOP_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

add_test(NAME installed_copy
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed_copy.sh ${PROJECT_BINARY_DIR})

# Older processors get their own tier, and no instruction that they lack.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_executable(native_tier native_tier.c ../support/random_formula.c)
  target_include_directories(native_tier PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(native_tier PRIVATE fewop_static m)
  add_test(NAME tier_of_a_k8 COMMAND qemu-x86_64 -cpu Opteron_G1 $<TARGET_FILE:native_tier> sse2)
  add_test(NAME tier_of_nehalem COMMAND qemu-x86_64 -cpu Nehalem $<TARGET_FILE:native_tier> sse2)
  add_test(NAME tier_of_haswell COMMAND qemu-x86_64 -cpu Haswell $<TARGET_FILE:native_tier> avx2)
endif()

# The Python package's compiled parts. pip comes here through pyproject.toml.
if(NOT SKBUILD)
  return()
endif()
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module NumPy)

file(GLOB extension_sources CONFIGURE_DEPENDS extension/*.c)
python_add_library(fewop_python MODULE WITH_SOABI ${extension_sources})
target_link_libraries(fewop_python PRIVATE fewop_static)
# First, since Debian links its own, older NumPy's headers into Python's folder.
target_include_directories(fewop_python SYSTEM BEFORE PRIVATE ${Python_NumPy_INCLUDE_DIRS})
target_link_options(fewop_python PRIVATE LINKER:--exclude-libs,ALL)
set_source_files_properties(extension/columns.c PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
add_dependencies(fewop_python fewop)

# The wheel carries the libraries in fewop/lib. The old kind of search path, RPATH, holds for the
# libraries' own needs too.
set_target_properties(fewop_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH "$ORIGIN/lib")
set_target_properties(fewop PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
foreach(target fewop_python fewop)
  set_property(TARGET ${target} APPEND PROPERTY LINK_OPTIONS LINKER:--disable-new-dtags)
endforeach()

install(TARGETS fewop_python LIBRARY DESTINATION fewop COMPONENT python)
install(TARGETS fewop RUNTIME DESTINATION fewop/bin COMPONENT python)
install(FILES _fewop_command.py DESTINATION . COMPONENT python)
install(CODE "set(binaries \"$<TARGET_FILE:fewop_python>;$<TARGET_FILE:fewop>\")" COMPONENT python)
install(SCRIPT bundle_libraries.cmake COMPONENT python)

# Each folder here with a CMakeLists.txt is a benchmark program. None is built by default, and
# none may need a peer to be installed at configure time: build one by naming its target.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder} EXCLUDE_FROM_ALL)
endforeach()

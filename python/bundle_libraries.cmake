# Copies the shared libraries that `binaries` need into the wheel, each with its licence. They stay
# separate files that a user can replace, as the LGPL of GMP, MPFR and libcsv asks.
set(destination "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/fewop/lib")
file(GET_RUNTIME_DEPENDENCIES
  MODULES ${binaries}
  RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|[a-z]+san|stdc\\+\\+)\\.")

# The licence files of the system package that owns `library`.
function(find_licences library result)
  execute_process(COMMAND dpkg-query --search ${library} OUTPUT_VARIABLE owner ERROR_QUIET)
  if(owner MATCHES "^([^:]+):")
    set(files /usr/share/doc/${CMAKE_MATCH_1}/copyright)
    if(EXISTS ${files})
      file(READ ${files} text)
      string(REGEX MATCHALL "(License: |common-licenses/)[A-Za-z0-9.-]*[A-Za-z0-9]" cited "${text}")
      list(TRANSFORM cited REPLACE "^(License: |common-licenses/)" "/usr/share/common-licenses/")
      list(APPEND files ${cited})
    endif()
  else()
    execute_process(COMMAND rpm --query --licensefiles --file ${library}
                    OUTPUT_VARIABLE files ERROR_QUIET)
    string(REPLACE "\n" ";" files "${files}")
  endif()
  set(found "")
  foreach(file ${files})
    if(EXISTS ${file} AND NOT IS_DIRECTORY ${file})
      list(APPEND found ${file})
    endif()
  endforeach()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

foreach(library ${libraries})
  get_filename_component(name ${library} NAME)
  get_filename_component(file ${library} REALPATH)
  configure_file(${file} ${destination}/${name} COPYONLY)
  find_licences(${file} licences)
  if(NOT licences)
    message(WARNING "No licence was found for ${name}. Add it before you pass this wheel on.")
  endif()
  foreach(licence ${licences})
    get_filename_component(licence_name ${licence} NAME)
    configure_file(${licence} ${destination}/licenses/${name}/${licence_name} COPYONLY)
  endforeach()
endforeach()

# Most of nvcc's time goes on the toolkit's headers, so the programs of a folder can be compiled as one. Each keeps its
# own file and lines and gets a namespace, and the first argument says whose `main` is to run.

set(WARPWISE_BUNDLE_TEMPLATE ${CMAKE_CURRENT_LIST_DIR}/bundle.cu.in)

# warpwise_bundle(FOLDER BUNDLE SOURCES) sets BUNDLE to the generated file, and SOURCES to the programs in it.
function(warpwise_bundle folder bundle_variable sources_variable)
  get_filename_component(folder ${folder} ABSOLUTE)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cu)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
  foreach(text headers programs calls)
    set(${text} "")
  endforeach()
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    file(STRINGS ${source} includes REGEX "^#include")
    list(TRANSFORM includes REPLACE "^#include \"" "#include \"${folder}/")
    list(APPEND headers ${includes})
    file(STRINGS ${source} macros REGEX "^#define")
    string(REGEX MATCHALL "#define [A-Za-z0-9_]+" macros "${macros}")
    list(TRANSFORM macros REPLACE "define" "undef")
    list(APPEND programs "namespace program_${name} {" "#include \"${source}\"" ${macros} "}")
    string(APPEND calls "  if (std::strcmp(argv[1], \"${name}\") == 0) return call(program_${name}::main, argc, argv);\n")
  endforeach()
  list(REMOVE_DUPLICATES headers)
  list(JOIN headers "\n" headers)
  list(JOIN programs "\n" programs)

  file(RELATIVE_PATH bundle ${PROJECT_SOURCE_DIR} ${folder}.cu)
  configure_file(${WARPWISE_BUNDLE_TEMPLATE} ${PROJECT_BINARY_DIR}/${bundle} @ONLY)
  set(${bundle_variable} ${PROJECT_BINARY_DIR}/${bundle} PARENT_SCOPE)
  set(${sources_variable} ${sources} PARENT_SCOPE)
endfunction()

# warpwise_require_bundle(TEST BUNDLE OPTIONS) has a fixture compile the bundle into the cache before the test starts.
# Otherwise the first test would compile it, while others that need it only waited and left their cores idle.
function(warpwise_require_bundle test bundle options)
  file(RELATIVE_PATH name ${PROJECT_BINARY_DIR}/tests ${bundle})
  string(JOIN "" fixture compile/${name} ${options})
  if(NOT TEST ${fixture})
    add_test(NAME ${fixture} COMMAND warpwise run ${bundle} ${options} WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
    set_tests_properties(${fixture} PROPERTIES FIXTURES_SETUP ${fixture} ENVIRONMENT "${WARPWISE_TEST_ENVIRONMENT}"
                                               TIMEOUT 600)
  endif()
  set_property(TEST ${test} APPEND PROPERTY FIXTURES_REQUIRED ${fixture})
endfunction()

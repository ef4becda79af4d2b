# What `cmake --install`, the wheel and the Debian package hold. The command finds lib/warpwise relative to itself, so
# the tree works wherever it is moved.

# The wheel cannot ask for system packages, so it carries the libraries that it links.
set(bundle_folder lib/warpwise/bundled)
function(warpwise_install_binary target destination)
  if(SKBUILD)
    file(RELATIVE_PATH to_bundle /${destination} /${bundle_folder})
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${to_bundle})
    target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)  # DT_RPATH also serves the libraries' own needs.
    set(collect RUNTIME_DEPENDENCY_SET linked_libraries)
  endif()
  install(TARGETS ${target} ${collect} RUNTIME DESTINATION ${destination} LIBRARY DESTINATION ${destination} NAMELINK_SKIP)
endfunction()

# The CUPTI that served pip's build is gone afterwards. The one that stays is in a folder named after Python's version.
if(SKBUILD AND TARGET warpwise_inject)
  set(cupti_folders)
  foreach(minor RANGE 9 19)
    list(APPEND cupti_folders $ORIGIN/../python3.${minor}/site-packages/nvidia/cu13/lib
                              $ORIGIN/../python3.${minor}/dist-packages/nvidia/cu13/lib)
  endforeach()
  set_property(TARGET warpwise_inject PROPERTY INSTALL_RPATH ${cupti_folders})
endif()

if(WARPWISE_COMMAND)
  warpwise_install_binary(warpwise bin)
  foreach(target ${product_targets})
    get_target_property(folder ${target} LIBRARY_OUTPUT_DIRECTORY)
    if(folder MATCHES "/lib/warpwise/?$")
      warpwise_install_binary(${target} lib/warpwise)
    endif()
  endforeach()
  if(SKBUILD)
    install(RUNTIME_DEPENDENCY_SET linked_libraries DESTINATION ${bundle_folder}
            PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so" "^libcu")
  endif()

  install(FILES ${PROJECT_BINARY_DIR}/lib/warpwise/libcuda.so DESTINATION lib/warpwise)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpwise/cmake DESTINATION lib/warpwise)
  install(DIRECTORY python DESTINATION lib/warpwise FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ DESTINATION share)
  install(DIRECTORY examples/ DESTINATION share/warpwise/examples FILES_MATCHING PATTERN *.cu PATTERN *.py)
  install(DIRECTORY docs DESTINATION share/doc/warpwise)
endif()
install(FILES README.md LICENSE DESTINATION share/doc/warpwise)

# How other projects find the kernel library.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/warpwise)
configure_package_config_file(cmake/warpwise-config.cmake.in package/warpwise-config.cmake
                              INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(package/warpwise-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT warpwise-targets NAMESPACE warpwise:: DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/package/warpwise-config.cmake ${PROJECT_BINARY_DIR}/package/warpwise-config-version.cmake
              cmake/CudaWheels.cmake
        DESTINATION ${package_folder})

# Wheels that only served this build are no guide to where the user's toolkit is.
get_filename_component(pkgconfig_cuda ${CUDAToolkit_BIN_DIR} DIRECTORY)
if(WARPWISE_CUDA_WHEELS)
  set(pkgconfig_cuda /usr/local/cuda)
endif()
file(RELATIVE_PATH pkgconfig_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(cmake/warpwise.pc.in package/warpwise.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/warpwise.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_PACKAGE_CONTACT "The warpwise authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CUDAToolkit_LIBRARY_DIR})
set(CPACK_DEBIAN_PACKAGE_DEPENDS g++)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, cmake")
include(CPack)

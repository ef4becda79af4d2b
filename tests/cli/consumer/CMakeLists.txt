# A project in one language, LANGUAGE, that links the installed kernel library.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES ${LANGUAGE})

find_package(warpwise 0.1 REQUIRED)
add_executable(consumer ${SOURCE})
target_link_libraries(consumer PRIVATE warpwise::kernels)

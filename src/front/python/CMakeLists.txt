warpwise_library(python_wording SOURCES wording.cpp USES warpwise_report)

warpwise_front(warpwise_python libwarpwise_python.so
  SOURCES cpython.cpp findings.cpp memory.cpp operators.cpp script.cpp
  USES warpwise_core warpwise_python_wording warpwise_printers warpwise_ptx)

# `warpwise run` puts this folder on PYTHONPATH.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpwise)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python ${PROJECT_BINARY_DIR}/lib/warpwise/python SYMBOLIC)

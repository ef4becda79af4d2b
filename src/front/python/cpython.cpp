#include "front/python/cpython.hpp"

#include <mutex>
#include <unordered_map>

struct PyObject;

// Weak, because the interpreter's executable defines them.
#define WARPWISE_FROM_PYTHON extern "C" __attribute__((weak, visibility("default")))
WARPWISE_FROM_PYTHON int PyGILState_Check();
WARPWISE_FROM_PYTHON int PyGILState_Ensure();
WARPWISE_FROM_PYTHON void PyGILState_Release(int);
WARPWISE_FROM_PYTHON void* PyEval_SaveThread();
WARPWISE_FROM_PYTHON void PyEval_RestoreThread(void*);
WARPWISE_FROM_PYTHON int PyGC_Disable();
WARPWISE_FROM_PYTHON int PyGC_Enable();
WARPWISE_FROM_PYTHON void PyErr_Fetch(PyObject**, PyObject**, PyObject**);
WARPWISE_FROM_PYTHON void PyErr_Restore(PyObject*, PyObject*, PyObject*);
WARPWISE_FROM_PYTHON PyObject* PyEval_GetFrame();
WARPWISE_FROM_PYTHON PyObject* PyFrame_GetBack(PyObject*);
WARPWISE_FROM_PYTHON PyObject* PyFrame_GetCode(PyObject*);
WARPWISE_FROM_PYTHON int PyFrame_GetLineNumber(PyObject*);
WARPWISE_FROM_PYTHON PyObject* PyObject_GetAttrString(PyObject*, const char*);
WARPWISE_FROM_PYTHON PyObject* PyUnicode_EncodeFSDefault(PyObject*);
WARPWISE_FROM_PYTHON const char* PyBytes_AsString(PyObject*);
WARPWISE_FROM_PYTHON void Py_IncRef(PyObject*);
WARPWISE_FROM_PYTHON void Py_DecRef(PyObject*);

namespace warpwise::python {
namespace {

std::string read_file_name(PyObject* code) {
  PyObject* name = PyObject_GetAttrString(code, "co_filename");
  PyObject* bytes = name != nullptr ? PyUnicode_EncodeFSDefault(name) : nullptr;
  std::string path = bytes != nullptr ? PyBytes_AsString(bytes) : "";
  Py_DecRef(bytes);
  Py_DecRef(name);
  return path;
}

// Empty for a library's code. The table keeps its code objects alive, so that their addresses are not used again.
const std::string& users_file_of(PyObject* frame) {
  static auto& files = *new std::unordered_map<PyObject*, std::string>;
  static std::mutex mutex;
  PyObject* code = PyFrame_GetCode(frame);
  const std::scoped_lock lock(mutex);
  const auto [entry, added] = files.try_emplace(code);
  if (!added) {
    Py_DecRef(code);
  } else if (std::string path = read_file_name(code); !report::is_library_file(path)) {
    entry->second = std::move(path);
  }
  return entry->second;
}

report::HostSite walk_frames() {
  report::HostSite site;
  PyObject* frame = PyEval_GetFrame();
  Py_IncRef(frame);
  while (frame != nullptr) {
    if (const std::string& file = users_file_of(frame); !file.empty()) {
      site = [&file, line = static_cast<uint32_t>(PyFrame_GetLineNumber(frame))] {
        return std::optional(report::Location{file, line});
      };
    }
    PyObject* next = site ? nullptr : PyFrame_GetBack(frame);
    Py_DecRef(frame);
    frame = next;
  }
  return site;
}

}  // namespace

bool holds_interpreter_lock() { return PyGILState_Check() != 0; }
void* release_interpreter_lock() { return PyEval_SaveThread(); }
void take_interpreter_lock(void* thread) { PyEval_RestoreThread(thread); }

// A collection could free a tensor, and so call CUDA. And a tensor may be freed while an exception is on its way.
report::HostSite current_line() {
  const int state = PyGILState_Ensure();
  const bool collected = PyGC_Disable() != 0;
  PyObject *type = nullptr, *value = nullptr, *traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  report::HostSite site = walk_frames();
  PyErr_Restore(type, value, traceback);
  if (collected) PyGC_Enable();
  PyGILState_Release(state);
  return site;
}

}  // namespace warpwise::python

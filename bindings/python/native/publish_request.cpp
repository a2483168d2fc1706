#include "publish_request.hpp"

namespace cuvis_cuda::python {
namespace {

uint64_t whole_number(const char* what, nb::handle given) {
  const nb::object index = nb::steal(PyNumber_Index(given.ptr()));
  const uint64_t number = index.is_valid() ? PyLong_AsUnsignedLongLong(index.ptr()) : 0;
  if (PyErr_Occurred() == nullptr) return number;
  PyErr_Clear();
  fail(ErrorKind::kArgument, std::string("publish: ") + what + " is " + nb::repr(given).c_str() +
                                 ", which is no whole number from 0 to below 2^64");
}

// A NumPy array without axes is a sequence by its type, but has no length.
bool has_length(nb::handle given) {
  if (PySequence_Check(given.ptr()) == 0) return false;
  if (PySequence_Size(given.ptr()) >= 0) return true;
  PyErr_Clear();
  return false;
}

}  // namespace

PublishRequest::PublishRequest(nb::handle timestamp_ns, nb::bytes user_data, Metadata metadata,
                               nb::handle missed, Seconds timeout)
    : user_data_(std::move(user_data)),
      metadata_(std::move(metadata)),
      missed_(whole_number("missed", missed)),
      timeout_(timeout) {
  if (timestamp_ns.is_none()) return;
  if (!has_length(timestamp_ns)) {
    timestamp_ = whole_number("timestamp_ns", timestamp_ns);
    return;
  }
  std::vector<uint64_t>& timestamps = line_timestamps_.emplace();
  for (const nb::handle each : timestamp_ns) {
    timestamps.push_back(whole_number("a timestamp", each));
  }
}

PublishOptions PublishRequest::options_for(std::optional<uint64_t> lines) const {
  PublishOptions options{.timestamp_ns = timestamp_,
                         .user_data = {user_data_.c_str(), user_data_.size()},
                         .metadata = metadata_,
                         .missed = missed_};
  if (!line_timestamps_) return options;
  if (line_timestamps_->size() != lines) {
    fail(ErrorKind::kArgument,
         "publish: there are " + std::to_string(line_timestamps_->size()) + " timestamps for " +
             (lines ? std::to_string(*lines) + " lines; give one number, or one for each line"
                    : "a frame; give one number"));
  }
  options.line_timestamps_ns = line_timestamps_->data();
  return options;
}

}  // namespace cuvis_cuda::python

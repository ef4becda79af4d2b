// Messages as bytes. Both ends are one build on one machine, so the encoding is simply the fields in order.
#pragma once

#include <string>
#include <string_view>

#include "report/messages.hpp"

namespace warpwise::report {

void encode(const Settings& settings, std::string& bytes);  // Appends.
void encode(const Message& message, std::string& bytes);

// These throw std::runtime_error if the bytes end early.
Settings decode_settings(std::string_view bytes);
Message decode_message(std::string_view bytes);

}  // namespace warpwise::report

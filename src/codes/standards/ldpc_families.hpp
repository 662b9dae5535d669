// The standard LDPC codes by name. Each family's file has its own.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "codes/code_model.hpp"
#include "codes/frame_layout.hpp"

namespace parifold {

std::shared_ptr<const CodeModel> wifi_code(const std::string& name);
std::shared_ptr<const CodeModel> wimax_code(const std::string& name);

std::shared_ptr<const CodeModel> nr_code_block(const std::string& name);
std::shared_ptr<const CodeModel> nr_transport_block(const std::string& name);
// One of each graph and lifting size.
std::vector<CodeBlock> every_nr_block();
// The most code blocks that frames with so many message bits in all can have.
std::size_t most_nr_blocks(std::size_t frames, std::size_t message_bits);

// `file` is the standard's table.
std::shared_ptr<const CodeModel> dvb_code(const std::string& name, const std::string& file);

std::shared_ptr<const CodeModel> ar4ja_code(const std::string& name);
std::shared_ptr<const CodeModel> c2_code(const std::string& name);
std::shared_ptr<const CodeModel> telecommand_code(const std::string& name);

}  // namespace parifold

#pragma once

#include "io/stream/transaction.hpp"
#include "parifold/harq_buffer.hpp"

namespace parifold {

// An empty buffer if there is no such file yet.
HarqBuffer load_harq_if_saved(const std::string& path);

// The caller holds the file's lock, and commits.
void write_harq(const HarqBuffer& buffer, const std::string& path, const Readers& readers,
                Transaction& files);

}  // namespace parifold

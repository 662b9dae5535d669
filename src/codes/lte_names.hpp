#pragma once

#include <memory>
#include <string>

#include "codes/code_model.hpp"

namespace parifold {

// lte-turbo:k=[,crc=,fillers=,e=,rv=,ncb=]
std::shared_ptr<const CodeModel> lte_code_block(const std::string& name);

// lte:tbs=,g=,qm=[,layers=,rv=,nir=]
std::shared_ptr<const CodeModel> lte_transport_block(const std::string& name);

}  // namespace parifold

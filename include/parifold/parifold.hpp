/// \file
/// Includes the whole C++ interface of Parifold.
#pragma once

#include "parifold/buffer.hpp"
#include "parifold/code.hpp"
#include "parifold/decoder.hpp"
#include "parifold/devices.hpp"
#include "parifold/encoder.hpp"
#include "parifold/error.hpp"
#include "parifold/reconcile.hpp"
#include "parifold/simulation.hpp"
#include "parifold/streams.hpp"

#include "runtime/encoding/word_program.hpp"

#include <algorithm>
#include <array>

#include "codes/outer/bch.hpp"
#include "codes/standards/gold_sequence.h"
#include "codes/standards/standard_code.hpp"
#include "parifold/bits.hpp"

namespace parifold {
namespace {

// Overwrites the last bits with the remainder of those before them.
void end_with_remainder(XorProgram& sums, std::span<Slice> bits, std::uint32_t length,
                        const common::BchRemainder& generator) {
  if (length == 0) return;
  const std::size_t first = bits.size() - length;
  std::vector<Slices> terms(length);
  common::BchRemainder of_this_bit = generator;
  for (std::size_t bit = first; bit-- > 0;) {
    for (std::uint32_t i = 0; i < length; ++i) {
      if (bit_from_top(&of_this_bit, i)) terms[i].push_back(bits[bit]);
    }
    shift_and_add(&of_this_bit, 1,
                  bit_from_top(&of_this_bit, 0) ? generator : common::BchRemainder{});
  }
  for (std::size_t i = 0; i < length; ++i) bits[first + i] = sums.sum(terms[i]);
}

// As `flip_bits`.
void flip_slices(XorProgram& sums, std::span<const std::uint8_t> flips, std::span<Slice> bits) {
  for (std::size_t i = 0; i < std::min(bits.size(), 8 * flips.size()); ++i) {
    if (get_bit(flips.data(), i)) bits[i] = sums.sum(std::array{bits[i], sums.one()});
  }
}

void end_with_crc(XorProgram& sums, std::span<Slice> bits, Crc crc) {
  end_with_remainder(sums, bits, length_of(crc), {{std::uint64_t{polynomial_of(crc)} << 32}});
  // A CRC that does not start from 0 differs by that of a message of zeros.
  std::vector<std::uint8_t> zeros(packed_bytes(bits.size()));
  parifold::end_with_crc(crc, zeros.data(), bits.size());
  flip_slices(sums, zeros, bits);
}

// As StandardLdpc::encode, with a slice for each bit.
class ParityFinder {
 public:
  ParityFinder(XorProgram& sums, const StandardLdpc& code, Slices message)
      : sums_(sums),
        code_(code),
        z_(code.matrix().z),
        first_parity_(code.k() / z_),
        word_(std::move(message)) {
    word_.resize(code.matrix().variables(), sums.zero());
  }

  Slices codeword() && {
    if (code_.form() == ParityForm::invertible) solve_by_inverse();
    if (code_.form() == ParityForm::generated) {
      std::vector<Slice> blocks;
      blocks.reserve(first_parity_);
      for (std::size_t column = 0; column < first_parity_; ++column)
        blocks.push_back(twice(std::span(word_).subspan(column * z_, z_)));
      multiply(code_.generator(), 0, blocks);
    }
    for (const ParityStep& step : code_.parity_steps())
      set_block(step.target, add_up(step.terms, code_.matrix().columns));
    if (code_.form() == ParityForm::staircase) climb_staircase();
    return std::move(word_);
  }

 private:
  // Sums the products of the circulants that lie in the first `columns` block columns.
  Slices add_up(std::span<const Circulant> circulants, std::size_t columns) {
    Slices block;
    Slices terms;
    for (std::size_t lift = 0; lift < z_; ++lift) {
      terms.clear();
      for (const Circulant& circulant : circulants) {
        if (circulant.column < columns) terms.push_back(at(circulant, lift));
      }
      block.push_back(sums_.sum(terms));
    }
    return block;
  }

  Slice& at(const Circulant& circulant, std::size_t lift) {
    return word_[circulant.column * z_ + (lift + circulant.shift) % z_];
  }

  void set_block(const Circulant& target, const Slices& product) {
    for (std::size_t lift = 0; lift < z_; ++lift) at(target, lift) = product[lift];
  }

  // In two copies of a block, every shift of it is a run.
  Slice twice(std::span<const Slice> block) {
    Slices both(block.begin(), block.end());
    both.insert(both.end(), block.begin(), block.end());
    return sums_.copy(both);
  }

  // Row i of the matrix, from `first` on, gives parity block i.
  void multiply(const CirculantMatrix& matrix, std::size_t first,
                const std::vector<Slice>& blocks) {
    for (std::size_t row = first; row < matrix.size(); ++row) {
      Slices terms;
      for (std::size_t column = 0; column < blocks.size(); ++column) {
        for (std::uint32_t shift = 0; shift < z_; ++shift) {
          if (matrix[row][column][shift] != 0) terms.push_back(blocks[column] + shift);
        }
      }
      set_block({static_cast<std::uint32_t>(first_parity_ + row), 0},
                sums_.sliding_sums(terms, static_cast<std::uint32_t>(z_)));
    }
  }

  void solve_by_inverse() {
    std::vector<Slice> blocks;
    for (const auto& row : code_.matrix().rows) blocks.push_back(twice(add_up(row, first_parity_)));
    multiply(code_.parity_inverse(), blocks.size() - StandardLdpc::kInvertedBlocks, blocks);
  }

  void climb_staircase() {
    Slices steps;
    for (std::size_t variable = code_.k(); variable < word_.size(); ++variable)
      steps.push_back(word_[code_.matrix().index_of(variable)]);
    std::ranges::copy(sums_.running_sums(steps), &word_[code_.k()]);
  }

  XorProgram& sums_;
  const StandardLdpc& code_;
  std::size_t z_;
  std::size_t first_parity_;
  Slices word_;
};

// Element `step` of the product with a polynomial in the delay D, whose lowest bit is D^0.
Slice filtered(XorProgram& sums, const Slices& bits, std::size_t step, std::uint32_t polynomial) {
  Slices terms;
  for (std::size_t power = 0; power <= step && polynomial >> power != 0; ++power) {
    if ((polynomial >> power & 1) != 0 && step - power < bits.size())
      terms.push_back(bits[step - power]);
  }
  return sums.sum(terms);
}

// That of the register's input, plus the bits of the state that `taps` picks.
std::uint32_t delays_of(const common::Trellis& trellis, std::uint32_t taps) {
  std::uint32_t polynomial = 1;
  for (std::uint32_t delay = 1; delay <= trellis.memory; ++delay)
    polynomial |= (taps >> (trellis.memory - delay) & 1) << delay;
  return polynomial;
}

// What enters a turbo encoder's register is the input over the feedback polynomial. Its response to
// a single 1 repeats with some period, so the recursion becomes that many running sums.
Slices register_inputs(XorProgram& sums, const common::Trellis& trellis, const Slices& input) {
  const std::size_t period = (std::size_t{1} << trellis.memory) - 1;
  std::uint32_t response = 0;
  for (std::uint32_t step = 0, state = 0; step < period; ++step) {
    state = next_state(trellis, state, step == 0 ? 1 : 0);
    response |= state >> (trellis.memory - 1) << step;
  }
  Slices running(input.size());
  for (std::size_t phase = 0; phase < period; ++phase) {
    Slices in_phase;
    for (std::size_t step = phase; step < input.size(); step += period)
      in_phase.push_back(input[step]);
    in_phase = sums.running_sums(in_phase);
    for (std::size_t i = 0; i < in_phase.size(); ++i) running[phase + i * period] = in_phase[i];
  }
  Slices entering;
  for (std::size_t step = 0; step < input.size(); ++step)
    entering.push_back(filtered(sums, running, step, response));
  return entering;
}

// In the tail, zeros enter the register.
Slices turbo_codeword(XorProgram& sums, const CodeBlock& block, const Slices& bits) {
  const common::Trellis& trellis = block.trellis;
  Slices word(block.variables);
  Slices interleaved;
  for (std::size_t step = 0; step < block.k; ++step) {
    word[block.variable_of_input(step)] = bits[step];
    interleaved.push_back(bits[block.interleaver[step]]);
  }
  for (std::uint32_t encoder = 0; encoder < 2; ++encoder) {
    const Slices entering = register_inputs(sums, trellis, encoder == 0 ? bits : interleaved);
    for (std::size_t step = 0; step < block.k + trellis.memory; ++step) {
      for (auto i = first_parity(trellis, encoder); i < first_parity(trellis, encoder + 1); ++i)
        word[parity_variable(trellis, block.k, i, step)] =
            filtered(sums, entering, step, delays_of(trellis, taps_of_parity(trellis, i)));
      if (step >= block.k && has_tail_input(trellis, encoder))
        word[tail_input(trellis, block.k, encoder, step - block.k)] =
            filtered(sums, entering, step, delays_of(trellis, trellis.feedback_taps));
    }
  }
  return word;
}

// As BlockCode::encode.
Slices encode_blocks(XorProgram& sums, const FrameLayout& layout, Slices payload) {
  flip_slices(sums, layout.blocks.front().message_flips, payload);
  payload.insert(payload.end(), length_of(layout.transport_crc), sums.zero());
  end_with_crc(sums, payload, layout.transport_crc);
  Slices word;
  std::size_t next = 0;
  for (const CodeBlock& block : layout.blocks) {
    Slices bits(block.k, sums.zero());
    std::copy_n(&payload[next], layout.payload_bits(block), &bits[block.first_content()]);
    next += layout.payload_bits(block);
    if (layout.blocks.size() > 1)
      end_with_crc(sums, std::span(bits).first(block.end_of_content()), block.crc);
    if (block.bch != nullptr) {
      const common::BchTables& bch = block.bch->tables();
      end_with_remainder(sums, bits, bch.parity_bits, bch.byte_steps[1]);
    }
    const Slices variables = block.ldpc != nullptr
                                 ? ParityFinder(sums, *block.ldpc, bits).codeword()
                                 : turbo_codeword(sums, block, bits);
    word.insert(word.end(), variables.begin(), variables.end());
  }
  return word;
}

// Each variable is the sum of the message bits whose own codewords have it.
Slices matrix_codeword(XorProgram& sums, const CodeModel& code) {
  std::vector<Slices> terms(code.n());
  std::vector<std::uint8_t> message(packed_bytes(code.k()));
  std::vector<std::uint8_t> word(packed_bytes(code.n()));
  for (Slice bit = 0; bit < code.k(); ++bit) {
    set_bit(message.data(), bit, true);
    code.encode(message.data(), word.data());
    set_bit(message.data(), bit, false);
    for (std::size_t variable = 0; variable < code.n(); ++variable) {
      if (get_bit(word.data(), variable)) terms[variable].push_back(bit);
    }
  }
  Slices variables;
  for (const Slices& of_variable : terms) variables.push_back(sums.sum(of_variable));
  return variables;
}

void add_syndrome(const LdpcCode& code, WordProgram& program) {
  Slices terms;
  for (std::size_t row = 0; row < code.matrix().rows(); ++row) {
    terms.clear();
    for (const std::uint32_t variable : code.matrix().row(row))
      terms.push_back(program.variables[variable]);
    program.syndrome.push_back(program.sums.sum(terms));
  }
}

// As CodeModel::pick_sent_bits.
void pick_sent_bits(const CodeModel& code, WordProgram& program) {
  program.variables.push_back(program.sums.zero());
  for (const std::uint32_t variable : code.sent_positions())
    program.sent.push_back(program.variables[variable]);
  if (code.layout() == nullptr) return;
  flip_slices(program.sums, code.layout()->blocks.front().sent_flips, program.sent);
  if (code.layout()->facts.is_scrambled == 0) return;
  common::GoldSequence sequence = common::gold_sequence_at(code.layout()->facts.c_init, 0);
  for (Slice& bit : program.sent) {
    if ((take_gold_bits(&sequence, 1) & 1) != 0)
      bit = program.sums.sum(std::array{bit, program.sums.one()});
  }
}

}  // namespace

WordProgram program_for_codewords(const CodeModel& code, ProgramInput input) {
  WordProgram program{code.k(), XorProgram(code.k())};
  Slices message = positions_from(0, code.k());
  if (input == ProgramInput::random) end_with_crc(program.sums, message, code.message_crc());
  if (const StandardLdpc* const standard = code.standard()) {
    Slices with_shortened(standard->k(), program.sums.zero());
    const auto positions = code.message_positions();
    for (std::size_t i = 0; i < message.size(); ++i) with_shortened[positions[i]] = message[i];
    program.variables = ParityFinder(program.sums, *standard, with_shortened).codeword();
  } else if (code.is_users_matrix()) {
    program.variables = matrix_codeword(program.sums, code);
  } else {
    program.variables = encode_blocks(program.sums, *code.layout(), message);
  }
  program.message = std::move(message);
  pick_sent_bits(code, program);
  return program;
}

WordProgram program_for_syndromes(const LdpcCode& code, ProgramInput input) {
  WordProgram program{code.n(), XorProgram(code.n()), positions_from(0, code.n())};
  for (const std::uint32_t variable : code.shortened_positions()) {
    if (input == ProgramInput::random) program.variables[variable] = program.sums.zero();
  }
  add_syndrome(code, program);
  pick_sent_bits(code, program);
  return program;
}

WordProgram program_for_syndromes_of_sent(const LdpcCode& code) {
  WordProgram program{code.sent(), XorProgram(code.sent())};
  program.variables.assign(code.n(), program.sums.zero());
  for (Slice bit = 0; bit < code.sent(); ++bit) program.variables[code.sent_positions()[bit]] = bit;
  add_syndrome(code, program);
  return program;
}

}  // namespace parifold

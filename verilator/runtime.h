// What every design shares. It is compiled once for each toolchain.
#pragma once

// Verilator's runtime would print to standard output and end the process.
#define VL_USER_FATAL
#define VL_USER_FINISH
#define VL_USER_STOP
#define VL_PRINTF flitlock::print

namespace flitlock {
int print(const char* format, ...);
}

#include "design.h"
#include "verilated.h"
#include "verilated_cov.h"
#include "verilated_syms.h"

namespace flitlock {

class VerilatedDesign : public Design {
 public:
  ~VerilatedDesign() override;

  std::size_t list_variables() override;
  const Variable& variable(std::size_t index) const override;
  bool eval() override;
  const char* stop_message() const override;
  void clear_coverage() override;
  void write_coverage(const char* path) override;

 protected:
  // `seed` decides the initial values.
  explicit VerilatedDesign(int seed);
  virtual void eval_model() = 0;

  VerilatedContext context_;

 private:
  class ScopeVariable;
  std::vector<ScopeVariable> variables_;
  std::string stop_message_;
};

}  // namespace flitlock

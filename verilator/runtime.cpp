// Verilator's runtime, with its ways of stopping turned into results.
#include "runtime.h"

#include <cstdarg>
#include <cstdio>

#include "verilated.cpp"
#include "verilated_cov.cpp"
#include "verilated_threads.cpp"

namespace {

// What the design being evaluated has printed, and whether it asked to stop.
thread_local std::string printed;
thread_local bool stopping;

struct Fatal {};

void stop(const char* file, int line, const char* cause) {
  flitlock::print("%s:%d: %s\n", file, line, cause);
  stopping = true;
}

}  // namespace

void vl_finish(const char* file, int line, const char*) { stop(file, line, "$finish"); }

void vl_stop(const char* file, int line, const char*) {
  // An assertion or $fatal has already said where and why.
  if (printed.empty()) stop(file, line, "$stop");
  stopping = true;
}

// Its callers assume that it does not return.
void vl_fatal(const char* file, int line, const char*, const char* message) {
  stop(file, line, message);
  throw Fatal{};
}

namespace flitlock {

int print(const char* format, ...) {
  char text[4096];
  va_list arguments;
  va_start(arguments, format);
  const int length = std::vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  printed += text;
  return length;
}

class VerilatedDesign::ScopeVariable final : public Variable {
 public:
  ScopeVariable(const VerilatedScope& scope, const VerilatedVar& var, const std::uint8_t* state)
      : scope_{&scope}, var_{&var}, state_{state} {}

  const char* scope() const override { return scope_->name(); }
  const char* name() const override { return var_->name(); }
  bool is_input() const override { return var_->vldir() == VLVD_IN; }
  bool is_output() const override { return var_->vldir() == VLVD_OUT; }
  std::size_t offset() const override { return static_cast<std::uint8_t*>(var_->datap()) - state_; }
  std::size_t packed_bits() const override { return var_->elements(0); }
  bool is_unpacked() const override { return var_->udims() > 0; }
  std::size_t element_bytes() const override { return var_->entSize(); }
  std::size_t elements() const override {
    std::size_t count = 1;
    for (int dimension = 1; dimension <= var_->udims(); ++dimension) {
      count *= var_->elements(dimension);
    }
    return count;
  }

 private:
  const VerilatedScope* scope_;
  const VerilatedVar* var_;
  const std::uint8_t* state_;
};

VerilatedDesign::VerilatedDesign(int seed) {
  Verilated::threadContextp(&context_);
  context_.threads(1);
  context_.randReset(2);
  context_.randSeed(seed);
}

VerilatedDesign::~VerilatedDesign() = default;

std::size_t VerilatedDesign::list_variables() {
  variables_.clear();
  for (const auto& scope : *context_.scopeNameMap()) {
    if (!scope.second->varsp()) continue;
    for (const auto& var : *scope.second->varsp()) {
      if (!var.second.isParam()) variables_.emplace_back(*scope.second, var.second, state());
    }
  }
  return variables_.size();
}

const Variable& VerilatedDesign::variable(std::size_t index) const { return variables_[index]; }

bool VerilatedDesign::eval() {
  if (!stop_message_.empty()) return false;
  Verilated::threadContextp(&context_);
  try {
    eval_model();
  } catch (const Fatal&) {
  }
  if (VL_LIKELY(printed.empty())) return true;

  if (std::exchange(stopping, false)) {
    stop_message_ = printed;
  } else {
    std::fputs(printed.c_str(), stderr);
  }
  printed.clear();
  return stop_message_.empty();
}

const char* VerilatedDesign::stop_message() const { return stop_message_.c_str(); }

void VerilatedDesign::clear_coverage() { context_.coveragep()->zero(); }

void VerilatedDesign::write_coverage(const char* path) {
  try {
    context_.coveragep()->write(path);
  } catch (const Fatal&) {
    // The caller finds no file.
    printed.clear();
    stopping = false;
  }
}

}  // namespace flitlock

// The part of a design's library that knows the class that Verilator generated.
#include "Vdesign.h"
#include "Vdesign__Syms.h"
#include "runtime.h"

namespace {

// The builder writes this file. It defines FACTS.
#include "facts.inc"

class Shim final : public flitlock::VerilatedDesign {
 public:
  Shim(int seed, int rand_reset)
      : VerilatedDesign{FACTS, seed, rand_reset}, model_{&context_, ""} {}

  // The model's scopes leave the table of whichever context is current.
  ~Shim() override { Verilated::threadContextp(&context_); }

  std::uint8_t* state() const override {
    return reinterpret_cast<std::uint8_t*>(model_.rootp->vlSymsp);
  }
  std::size_t state_size() const override { return sizeof(Vdesign__Syms); }

 private:
  void eval_model(std::uint64_t deadline) override {
    model_.eval();
    while (model_.eventsPending() && model_.nextTimeSlot() <= deadline && !has_stopped()) {
      context_.time(model_.nextTimeSlot());
      model_.eval();
    }
  }

  Vdesign model_;
};

}  // namespace

extern "C" __attribute__((visibility("default"))) flitlock::Design* flitlock_create(
    int seed, int rand_reset) {
  return new Shim{seed, rand_reset};
}

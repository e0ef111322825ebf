// The part of a design's library that knows the class that Verilator generated.
#include "Vdesign.h"
#include "Vdesign__Syms.h"
#include "runtime.h"

namespace {

class Shim final : public flitlock::VerilatedDesign {
 public:
  explicit Shim(int seed) : VerilatedDesign{seed}, model_{&context_, ""} {}

  // The model's scopes leave the table of whichever context is current.
  ~Shim() override { Verilated::threadContextp(&context_); }

  std::uint8_t* state() const override {
    return reinterpret_cast<std::uint8_t*>(model_.rootp->vlSymsp);
  }
  std::size_t state_size() const override { return sizeof(Vdesign__Syms); }

 private:
  void eval_model() override { model_.eval(); }

  Vdesign model_;
};

}  // namespace

extern "C" __attribute__((visibility("default"))) flitlock::Design* flitlock_create(int seed) {
  return new Shim{seed};
}

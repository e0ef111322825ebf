`include "ring.svh"

// Goes round the slots of a ring, one a step.
module ring_pointer #(
  parameter int Slots = 4
) (
  input  logic                               clk,
  input  logic                               rst,
  input  logic                               step,
  output logic [`RING_INDEX_BITS(Slots)-1:0] slot
);

  always_ff @(posedge clk) begin
    if (rst) slot <= '0;
    else if (step) slot <= int'(slot) == Slots - 1 ? '0 : slot + 1'b1;
  end

endmodule

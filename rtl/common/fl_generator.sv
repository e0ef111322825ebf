// Pseudo-random words: a 32-bit xorshift (13, 17, 5) with the seed added at every step.
//
// value_o holds until next_i asks for another, so an idle generator changes nothing. Each seed
// gives its own sequence, of period 2**32 - 1. seed_i is a strap: it stays constant out of reset.
module fl_generator (
  input  logic        clk_i,
  input  logic        rst_i,
  input  logic [30:0] seed_i,
  input  logic        next_i,
  output logic [31:0] value_o
);

  logic [31:0] state_q;

  // The constant bit keeps the state off the one word that would map to itself.
  assign value_o = fl_pkg::xorshift(state_q ^ {seed_i, 1'b1});

  always_ff @(posedge clk_i) begin
    if (rst_i) state_q <= '0;
    else if (next_i) state_q <= value_o;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      never_stuck_A: assert (value_o != state_q);
    end
  end

endmodule

// Pipelined division, exact: dividend_i * 2 ** 16 / divisor_i, rounded down.
//
// It takes one operation a cycle, and gives each result 12 cycles later. A stage makes two bits of
// the quotient by restoring steps. The quotient must fit: dividend_i is below 256 * divisor_i.
module fl_divider (
  input  logic        clk_i,
  input  logic        rst_i,
  input  logic        valid_i,
  input  logic [23:0] dividend_i,
  input  logic [23:0] divisor_i,
  output logic        valid_o,
  output logic [23:0] quotient_o
);

  localparam int Stages = 12;

  // `bits` has the rest of the dividend above the quotient so far.
  typedef struct packed {logic [23:0] divisor, remainder, bits;} work_t;

  function automatic work_t step(work_t work);
    logic [24:0] wider = {work.remainder, work.bits[23]};
    logic [24:0] less = wider - 25'(work.divisor);  // its top bit is a sign, as wider < 2 * divisor
    return '{work.divisor, less[24] ? 24'(wider) : 24'(less), {work.bits[22:0], !less[24]}};
  endfunction

  logic [Stages-1:0] valid_q;
  logic [Stages:0] valid;
  work_t work_q[Stages];
  assign valid = {valid_q, valid_i};

  always_ff @(posedge clk_i) begin
    valid_q <= rst_i ? '0 : valid[Stages-1:0];
    if (valid_i) work_q[0] <= step(step({divisor_i, 8'b0, dividend_i, 16'b0}));
    for (int s = 1; s < Stages; s++) if (valid[s]) work_q[s] <= step(step(work_q[s-1]));
  end

  assign valid_o    = valid[Stages];
  assign quotient_o = work_q[Stages-1].bits;

  always_ff @(posedge clk_i) begin
    if (!rst_i) quotient_fits_M: assume (!valid_i || dividend_i >> 8 < divisor_i);
  end

endmodule

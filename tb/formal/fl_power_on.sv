// The reset of every proof: high in the first cycle, and from then on whenever rst_i is.
//
// This is the only register with an initial value. All others start at any value.
module fl_power_on (
  input  logic clk_i,
  input  logic rst_i,
  output logic rst_o
);

  logic started_q;
  initial started_q = 1'b0;
  always @(posedge clk_i) started_q <= 1'b1;

  assign rst_o = rst_i || !started_q;

endmodule

// The matrix arbiter under fl_arbiter_rules, with every input free.
module fl_matrix_arbiter_proof #(
  parameter int N = 3
) (
  input logic         clk_i,
  input logic         rst_i,
  input logic [N-1:0] req_i,
  input logic         advance_i
);

  logic rst;
  logic [N-1:0] gnt;

  fl_power_on u_power_on (.clk_i, .rst_i, .rst_o(rst));
  fl_matrix_arbiter #(.N(N)) u_dut (.*, .rst_i(rst), .gnt_o(gnt));
  fl_arbiter_rules #(.N(N)) u_rules (.*, .rst_i(rst), .gnt_i(gnt));

endmodule

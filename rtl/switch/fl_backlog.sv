// The flits that wait for each output of a switch, over all its inputs.
//
// A whole packet counts from the cycle after its head arrives, and each flit until it has crossed.
module fl_backlog #(
  parameter  int Ports      = 8,
  parameter  int CountWidth = 10,
  localparam int PortWidth  = fl_pkg::index_width(Ports)
) (
  input  logic                             clk_i,
  input  logic                             rst_i,
  input  logic [Ports-1:0]                 arrives_i,  // by input
  input  logic [Ports-1:0][PortWidth-1:0]  in_port_i,
  input  fl_pkg::body_t [Ports-1:0]        in_body_i,
  input  logic [Ports-1:0]                 cross_valid_i,  // by output
  output logic [Ports-1:0][CountWidth-1:0] backlog_o
);

  typedef logic [CountWidth-1:0] count_t;

  count_t [Ports-1:0] backlog_q;
  assign backlog_o = backlog_q;

  for (genvar o = 0; o < Ports; o++) begin : g_output
    count_t backlog_d;
    always_comb begin
      backlog_d = backlog_q[o] - count_t'(cross_valid_i[o]);
      for (int i = 0; i < Ports; i++) begin
        if (arrives_i[i] && in_port_i[i] == PortWidth'(o)) begin
          backlog_d += count_t'(in_body_i[i]) + 1'b1;
        end
      end
    end

    always_ff @(posedge clk_i) begin
      backlog_q[o] <= rst_i ? '0 : backlog_d;
      if (!rst_i) crossing_flit_was_counted_A: assert (!cross_valid_i[o] || backlog_q[o] != '0);
    end
  end

endmodule

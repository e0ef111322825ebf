// Keeps a host's mistakes out of the network.
//
// legal_o is combinational, and says whether the flow on the post ports can be sent. One that
// cannot is taken with post_i all the same, and dropped. Its faults are in error_o from the next
// cycle until reset.
module fl_post_guard #(
  parameter  int Radix        = 3,
  parameter  int Stages       = 3,
  parameter  int TopRadix     = Radix,
  parameter  int HostClasses  = 1,
  parameter  int ClassWidth   = 1,
  parameter  int SizeWidth    = 32,
  parameter  int MaxFlowFlits = 0,  // or 0 for any size
  localparam int AddressWidth = fl_pkg::address_width(Radix, Stages, TopRadix)
) (
  input  logic                    clk_i,
  input  logic                    rst_i,
  input  logic                    post_i,
  input  logic [AddressWidth-1:0] post_destination_i,
  input  logic [ClassWidth-1:0]   post_class_i,
  input  logic [SizeWidth-1:0]    post_flits_i,
  output logic                    legal_o,
  output fl_pkg::errors_t         error_o
);

  if (MaxFlowFlits < 0) begin : g_bad_limit
    $fatal(1, "MaxFlowFlits must be at least 0");
  end

  fl_pkg::errors_t faults, error_q;
  assign faults = '{
      no_such_class: int'(post_class_i) >= HostClasses,
      oversize: MaxFlowFlits != 0 && 33'(post_flits_i) > 33'(MaxFlowFlits),
      empty: post_flits_i == '0,
      no_such_node: !fl_pkg::is_address(32'(post_destination_i), Radix, Stages, TopRadix)
  };
  assign legal_o = faults == '0;
  assign error_o = error_q;

  always_ff @(posedge clk_i) begin
    if (rst_i) error_q <= '0;
    else if (post_i) error_q <= error_q | faults;
  end

  always_ff @(posedge clk_i) if (!rst_i) bad_flow_is_dropped_C: cover (post_i && !legal_o);

endmodule

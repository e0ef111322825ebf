// Gives store_switch the links of flitlock's switch. It marks each packet's last flit, and carries
// the head bit and the header as payload. It adds no cycle.
module store_switch_adapter #(
  parameter  int Ports       = 4,
  parameter  int BufferFlits = 8,
  parameter  int UserWidth   = 16,
  parameter  int DataWidth   = 32,
  localparam int PortBits    = Ports > 1 ? $clog2(Ports) : 1,
  localparam int HeaderWidth = UserWidth + 2 * PortBits + 4
) (
  input  logic                   clk_i,
  input  logic                   rst_i,
  input  logic [Ports-1:0]       in_valid_i,
  input  logic [Ports-1:0]       in_head_i,
  input  logic [HeaderWidth-1:0] in_header_i       [Ports],
  input  logic [DataWidth-1:0]   in_data_i         [Ports],
  output logic [Ports-1:0]       in_credit_valid_o,
  output logic [Ports-1:0]       out_valid_o,
  output logic [Ports-1:0]       out_head_o,
  output logic [HeaderWidth-1:0] out_header_o      [Ports],
  output logic [DataWidth-1:0]   out_data_o        [Ports],
  input  logic [Ports-1:0]       out_credit_valid_i
);

  localparam int PayloadBits = 1 + HeaderWidth + DataWidth;
  localparam int ControlBits = 4 + PortBits + 1;

  logic [PayloadBits+ControlBits-1:0] rx_flit[Ports], tx_flit[Ports];

  for (genvar p = 0; p < Ports; p++) begin : g_port
    logic [PortBits-1:0] destination;
    logic [3:0] body, flits_left, flits_left_q;
    logic [ControlBits-1:0] unused_control;

    assign {destination, body} = in_header_i[p][PortBits+3:0];
    assign flits_left = in_head_i[p] ? body : flits_left_q - 1'b1;
    always_ff @(posedge clk_i) flits_left_q <= flits_left;

    assign rx_flit[p] = {
      in_head_i[p], in_header_i[p], in_data_i[p], body, destination, flits_left == '0
    };
    assign {out_head_o[p], out_header_o[p], out_data_o[p], unused_control} = tx_flit[p];
  end

  store_switch #(.Ports(Ports), .Slots(BufferFlits), .PayloadBits(PayloadBits)) u_switch (
    .clk      (clk_i),
    .rst_n    (!rst_i),
    .rx_valid (in_valid_i),
    .rx_flit,
    .rx_credit(in_credit_valid_o),
    .tx_valid (out_valid_o),
    .tx_flit,
    .tx_credit(out_credit_valid_i)
  );

endmodule

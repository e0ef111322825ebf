// The default 8-port switch behind a register on every input, as its neighbours' output registers
// would be. Placed out of context, it then has no path that goes untimed. The ports are bundles of
// fl_switch's.
module fl_switch_timing #(
  localparam int Ports       = 8,
  localparam int HeaderWidth = fl_pkg::header_width(6, 16),
  localparam int LinkWidth   = Ports * (5 + HeaderWidth + 32)
) (
  input  logic                 clk_i,
  input  logic                 rst_i,
  input  logic [1:0]           stage_i,
  input  logic [5:0]           home_i,
  input  logic [LinkWidth-1:0] links_i,
  output logic [LinkWidth-1:0] links_o
);

  logic rst_q;
  logic [1:0] stage_q;
  logic [5:0] home_q;
  logic [Ports-1:0] valid_q, head_q, lane_q, credit_valid_q, credit_lane_q;
  logic [Ports-1:0][HeaderWidth-1:0] header_q;
  logic [Ports-1:0][31:0] data_q;

  always_ff @(posedge clk_i) begin
    {rst_q, stage_q, home_q} <= {rst_i, stage_i, home_i};
    {valid_q, head_q, lane_q, credit_valid_q, credit_lane_q, header_q, data_q} <= links_i;
  end

  logic [Ports-1:0] valid, head, lane, credit_valid, credit_lane, unused_notice, unused_trail;
  logic [Ports-1:0][HeaderWidth-1:0] header;
  logic [Ports-1:0][31:0] data;
  assign links_o = {valid, head, lane, credit_valid, credit_lane, header, data};

  fl_switch u_switch (
    .clk_i,
    .rst_i             (rst_q),
    .stage_i           (stage_q),
    .home_i            (home_q),
    .salt_i            ('0),
    .in_valid_i        (valid_q),
    .in_head_i         (head_q),
    .in_lane_i         (lane_q),
    .in_header_i       (header_q),
    .in_data_i         (data_q),
    .in_credit_valid_o (credit_valid),
    .in_credit_lane_o  (credit_lane),
    .in_trail_i        ('0),
    .out_trail_o       (unused_trail),
    .in_notice_o       (unused_notice),
    .out_valid_o       (valid),
    .out_head_o        (head),
    .out_lane_o        (lane),
    .out_header_o      (header),
    .out_data_o        (data),
    .out_credit_valid_i(credit_valid_q),
    .out_credit_lane_i (credit_lane_q),
    .out_notice_i      ('0)
  );

endmodule

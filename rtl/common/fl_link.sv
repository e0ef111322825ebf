// One direction of a link: flits go forward, and credits and Xon/Xoff messages (*_notice_*) come
// back, each Latency - 1 cycles late.
//
// The sender's output register is the link's first cycle, so Latency 1 is plain wire. Credits and
// Xon/Xoff messages have their own wires: they stay in order and never wait for data. A header and
// a telemetry stack (*_trail_*) have meaning beside a head flit only.
module fl_link #(
  // Cycles of a link, with the sender's output register.
  parameter int Latency = 2,
  // Lanes (virtual channels).
  parameter int Lanes = 1,
  // Bits of a header.
  parameter int HeaderWidth = fl_pkg::DefaultHeaderWidth,
  // Bits of a telemetry (INT) stack, or 1 for none.
  parameter int TrailWidth = 1,
  // Bits of payload in a flit.
  parameter int DataWidth = fl_pkg::DefaultNet.data_width,
  // Bits of an Xon/Xoff message, or 1 for none.
  parameter int NoticeWidth = 1,

  localparam int LaneWidth = fl_pkg::index_width(Lanes)
) (
  input  logic                   clk_i,
  input  logic                   rst_i,

  input  logic                   in_valid_i,
  input  logic                   in_head_i,
  input  logic [LaneWidth-1:0]   in_lane_i,
  input  logic [HeaderWidth-1:0] in_header_i,
  input  logic [TrailWidth-1:0]  in_trail_i,
  input  logic [DataWidth-1:0]   in_data_i,
  output logic                   in_credit_valid_o,
  output logic [LaneWidth-1:0]   in_credit_lane_o,
  output logic [NoticeWidth-1:0] in_notice_o,

  output logic                   out_valid_o,
  output logic                   out_head_o,
  output logic [LaneWidth-1:0]   out_lane_o,
  output logic [HeaderWidth-1:0] out_header_o,
  output logic [TrailWidth-1:0]  out_trail_o,
  output logic [DataWidth-1:0]   out_data_o,
  input  logic                   out_credit_valid_i,
  input  logic [LaneWidth-1:0]   out_credit_lane_i,
  input  logic [NoticeWidth-1:0] out_notice_i
);

  localparam int Stages = Latency - 1;

  if (Latency < 1) begin : g_bad_latency
    $fatal(1, "Latency must be at least 1");
  end else if (Latency == 1) begin : g_wire
    logic unused;
    assign unused = clk_i ^ rst_i;

    assign {out_valid_o, out_head_o, out_lane_o} = {in_valid_i, in_head_i, in_lane_i};
    assign {out_header_o, out_data_o} = {in_header_i, in_data_i};
    assign {in_credit_valid_o, in_credit_lane_o} = {out_credit_valid_i, out_credit_lane_i};
  end else begin : g_pipe
    // Stage 0 is the youngest.
    logic [Stages-1:0] valid_q, head_q, credit_valid_q;
    logic [Stages-1:0][LaneWidth-1:0] lane_q, credit_lane_q;
    logic [Stages-1:0][HeaderWidth-1:0] header_q;
    logic [Stages-1:0][DataWidth-1:0] data_q;

    always_ff @(posedge clk_i) begin
      valid_q        <= rst_i ? '0 : Stages'({valid_q, in_valid_i});
      credit_valid_q <= rst_i ? '0 : Stages'({credit_valid_q, out_credit_valid_i});
      if (in_valid_i || |valid_q) begin
        head_q   <= Stages'({head_q, in_head_i});
        lane_q   <= (Stages * LaneWidth)'({lane_q, in_lane_i});
        header_q <= (Stages * HeaderWidth)'({header_q, in_header_i});
        data_q   <= (Stages * DataWidth)'({data_q, in_data_i});
      end
      if (out_credit_valid_i || |credit_valid_q) begin
        credit_lane_q <= (Stages * LaneWidth)'({credit_lane_q, out_credit_lane_i});
      end
    end

    assign out_valid_o       = valid_q[Stages-1];
    assign out_head_o        = head_q[Stages-1];
    assign out_lane_o        = lane_q[Stages-1];
    assign out_header_o      = header_q[Stages-1];
    assign out_data_o        = data_q[Stages-1];
    assign in_credit_valid_o = credit_valid_q[Stages-1];
    assign in_credit_lane_o  = credit_lane_q[Stages-1];
  end

  if (TrailWidth == 1) begin : g_no_int
    logic unused;
    assign {unused, out_trail_o} = {in_trail_i, 1'b0};
  end else if (Latency <= 1) begin : g_int_wire
    assign out_trail_o = in_trail_i;
  end else begin : g_int
    logic [Stages-1:0][TrailWidth-1:0] int_stack_q;
    always_ff @(posedge clk_i) int_stack_q <= (Stages * TrailWidth)'({int_stack_q, in_trail_i});
    assign out_trail_o = int_stack_q[Stages-1];
  end

  if (NoticeWidth == 1) begin : g_no_xon_xoff
    logic unused;
    assign {unused, in_notice_o} = {out_notice_i, 1'b0};
  end else if (Latency <= 1) begin : g_xon_xoff_wire
    assign in_notice_o = out_notice_i;
  end else begin : g_xon_xoff
    localparam int Bits = Stages * NoticeWidth;  // lint warns of a '0 as wide as a long link's

    logic [Stages-1:0][NoticeWidth-1:0] xon_xoff_q;
    always_ff @(posedge clk_i) xon_xoff_q <= rst_i ? Bits'(0) : Bits'({xon_xoff_q, out_notice_i});
    assign in_notice_o = xon_xoff_q[Stages-1];
  end

endmodule

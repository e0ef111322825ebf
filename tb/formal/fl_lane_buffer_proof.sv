// Each lane of the lane buffer is first-in, first-out, and loses and duplicates nothing.
//
// One fl_packet_ledger a lane holds the rules for flits. Those here are for the choice of lane.
module fl_lane_buffer_proof #(
  parameter  int Ports       = 3,
  parameter  int Lanes       = 2,
  parameter  int Depth       = 3,
  parameter  int HeaderWidth = 5,
  parameter  int DataWidth   = 1,
  localparam int PortWidth   = fl_pkg::index_width(Ports),
  localparam int LaneWidth   = fl_pkg::index_width(Lanes)
) (
  input logic                        clk_i,
  input logic                        rst_i,
  input logic                        in_valid_i,
  input logic                        in_head_i,
  input logic [LaneWidth-1:0]        in_lane_i,
  input logic [PortWidth-1:0]        in_port_i,
  input logic [HeaderWidth-1:0]      in_header_i,
  input logic [DataWidth-1:0]        in_data_i,
  input logic [Lanes-1:0][Ports-1:0] room_i,
  input logic [Ports-1:0]            free_i,
  input logic [Ports-1:0]            gnt_i,
  input logic                        discard_i,
  input logic [Lanes-1:0]            mark_i,
  input fl_pkg::body_t               mark_tail_i
);

  logic rst, hold, valid, head, credit;
  logic [Lanes-1:0][Ports-1:0] want;
  logic [Ports-1:0] req;
  logic [Lanes-1:0] start, more;
  logic [LaneWidth-1:0] lane;
  logic [HeaderWidth-1:0] header;
  logic [DataWidth-1:0] data;

  fl_power_on u_power_on (.clk_i, .rst_i, .rst_o(rst));
  fl_lane_buffer #(
    .Ports(Ports), .Lanes(Lanes), .Depth(Depth), .HeaderWidth(HeaderWidth), .DataWidth(DataWidth)
  ) u_dut (
    .*,
    .rst_i         (rst),
    .want_o        (want),
    .req_o         (req),
    .start_o       (start),
    .hold_o        (hold),
    .out_valid_o   (valid),
    .out_head_o    (head),
    .out_lane_o    (lane),
    .out_header_o  (header),
    .out_data_o    (data),
    .credit_valid_o(credit)
  );

  for (genvar l = 0; l < Lanes; l++) begin : g_lane
    logic [Ports-1:0] oldest_wants;
    logic [Depth-1:0] leaving;

    fl_packet_ledger #(
      .Ports(Ports), .Depth(Depth), .HeaderWidth(HeaderWidth), .DataWidth(DataWidth)
    ) u_ledger (
      .*,
      .rst_i         (rst),
      .mark_i        (mark_i[l]),
      .in_valid_i    (in_valid_i && in_lane_i == LaneWidth'(l)),
      .gnt_i         (start[l] ? gnt_i : '0),
      .hold_i        (hold),
      .out_valid_i   (valid && lane == LaneWidth'(l)),
      .out_head_i    (head),
      .out_header_i  (header),
      .out_data_i    (data),
      .credit_valid_i(credit && lane == LaneWidth'(l)),
      .want_o        (oldest_wants),
      .leaving_o     (leaving),
      .more_o        (more[l])
    );

    always_ff @(posedge clk_i) begin
      if (!rst) begin
        no_lost_packet_A: assert (want[l] == oldest_wants);
        no_overtaking_A: assert (!start[l] || leaving == Depth'(1));
        starts_with_credit_A: assert (!start[l] || |(gnt_i & room_i[l] & free_i));
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst) begin
      lane_exists_M: assume (!in_valid_i || int'(in_lane_i) < Lanes);
      one_requested_grant_M: assume ($countones(gnt_i) <= 1 && (gnt_i & ~req) == '0);
      grant_starts_one_lane_A: assert ($countones(start) == $countones(gnt_i));
      no_request_in_mid_packet_A: assert (more == '0 || req == '0);
      asks_when_all_ports_are_ready_A:
      assert (want == '0 || more != '0 || !(&{room_i, free_i}) || req != '0);
    end
  end

endmodule

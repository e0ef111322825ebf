// The reading side of a buffer with lanes: which lane's next packet starts, and the count of its
// flits. Ports and timing are those of fl_lane_buffer.
module fl_lane_reader #(
  parameter  int Ports     = 4,
  parameter  int Lanes     = 1,
  localparam int LaneWidth = fl_pkg::index_width(Lanes)
) (
  input  logic                        clk_i,
  input  logic                        rst_i,
  input  logic [Lanes-1:0]            waiting_i,
  input  fl_pkg::body_t [Lanes-1:0]   body_i,

  input  logic [Lanes-1:0][Ports-1:0] way_i,
  input  logic [Ports-1:0]            free_i,
  output logic [Ports-1:0]            req_o,
  input  logic [Ports-1:0]            gnt_i,
  input  logic                        discard_i,
  output logic [Lanes-1:0]            start_o,
  output logic [LaneWidth-1:0]        start_lane_o,
  output logic                        hold_o,

  output logic                        out_valid_o,
  output logic                        out_head_o,
  output logic [LaneWidth-1:0]        out_lane_o,
  output logic                        credit_valid_o
);

  if (Ports < 1 || Ports > 64 || Lanes < 1 || Lanes > 4096) begin : g_bad_size
    $fatal(1, "Ports must be 1 to 64, and Lanes 1 to 4096");
  end

  logic discard_q;
  logic start, more;
  logic [Ports-1:0] free;
  assign start = |gnt_i;
  assign free  = more ? '0 : free_i;

  if (Lanes == 1) begin : g_one_lane
    assign req_o        = way_i[0] & free;
    assign start_o      = start;
    assign start_lane_o = '0;
    assign out_lane_o   = '0;
  end else begin : g_lanes
    logic [LaneWidth-1:0] lane_q;

    fl_lane_picker #(.Ports(Ports), .Lanes(Lanes)) u_picker (.*, .free_i(free));
    fl_encoder #(.N(Lanes)) u_lane (.one_hot_i(start_o), .index_o(start_lane_o));

    always_ff @(posedge clk_i) if (start) lane_q <= start_lane_o;
    assign out_lane_o = lane_q;
  end

  fl_flit_counter u_flits (
    .clk_i,
    .rst_i,
    .start_i(start),
    .body_i (body_i[start_lane_o]),
    .valid_o(credit_valid_o),
    .head_o (out_head_o),
    .more_o (more),
    .hold_o
  );

  always_ff @(posedge clk_i) if (start) discard_q <= discard_i;
  assign out_valid_o = credit_valid_o && !discard_q;

  logic has_stray_way;
  always_comb begin
    has_stray_way = 1'b0;
    for (int l = 0; l < Lanes; l++) begin
      has_stray_way |= |(way_i[l] & (waiting_i[l] ? way_i[l] - 1'b1 : '1));
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      one_way_for_a_waiting_packet_M: assume (!has_stray_way);
      one_requested_grant_M: assume ((gnt_i & ((gnt_i - 1'b1) | ~req_o)) == '0);
      last_lane_leaves_C: cover (start_o[Lanes-1]);
    end
  end

endmodule

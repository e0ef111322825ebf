// Input-queued, virtual cut-through switch with credit flow control.
//
// A head flit on an input in cycle t is routed and stored, asks for its output in t+1, crosses in
// t+2 and is on the output in t+3. Each port moves one flit a cycle, with no bubble between
// packets. A flit's credit goes back in the cycle in which it crosses. All outputs are registers.
//
// The flits of a packet arrive in consecutive cycles and only with credit for all of them. A lane
// is class * Queues + queue, stays the same along the path, and owns an equal share of BufferFlits
// in this switch and in its neighbours. stage_i and home_i are straps: see fl_route.
module fl_switch #(
  parameter  int Ports        = 8,
  parameter  int Stages       = 3,
  parameter  int UpPorts      = Stages > 1 ? Ports / 2 : 0,
  parameter  int Queuing      = fl_pkg::OneQueue,
  parameter  int Classes      = 1,
  parameter  int Queues       = Queuing == fl_pkg::Dbbm ? 4 : 1,
  parameter  int BufferFlits  = 64,
  parameter  int PacketFlits  = 4,  // the longest packet
  parameter  int Window       = 2,  // exchange only
  parameter  int MaxOvertakes = 4,  // exchange only
  parameter  int Allocator    = fl_pkg::Islip,
  parameter  int Iterations   = 1,
  parameter  int Arbiter      = fl_pkg::RoundRobin,
  parameter  int UserWidth    = 16,
  parameter  int DataWidth    = 32,
  localparam int Radix        = Ports - UpPorts,
  localparam int Lanes        = Classes * Queues,
  localparam int StageWidth   = fl_pkg::index_width(Stages),
  localparam int LaneWidth    = fl_pkg::index_width(Lanes),
  localparam int AddressWidth = fl_pkg::address_width(Radix, Stages),
  localparam int HeaderWidth  = fl_pkg::header_width(Radix, Stages, UserWidth)
) (
  input  logic                              clk_i,
  input  logic                              rst_i,
  input  logic [StageWidth-1:0]             stage_i,
  input  logic [AddressWidth-1:0]           home_i,

  input  logic [Ports-1:0]                  in_valid_i,
  input  logic [Ports-1:0]                  in_head_i,
  input  logic [Ports-1:0][LaneWidth-1:0]   in_lane_i,
  input  logic [Ports-1:0][HeaderWidth-1:0] in_header_i,
  input  logic [Ports-1:0][DataWidth-1:0]   in_data_i,
  output logic [Ports-1:0]                  in_credit_valid_o,
  output logic [Ports-1:0][LaneWidth-1:0]   in_credit_lane_o,

  output logic [Ports-1:0]                  out_valid_o,
  output logic [Ports-1:0]                  out_head_o,
  output logic [Ports-1:0][LaneWidth-1:0]   out_lane_o,
  output logic [Ports-1:0][HeaderWidth-1:0] out_header_o,
  output logic [Ports-1:0][DataWidth-1:0]   out_data_o,
  input  logic [Ports-1:0]                  out_credit_valid_i,
  input  logic [Ports-1:0][LaneWidth-1:0]   out_credit_lane_i
);

  localparam int LaneFlits = BufferFlits / Lanes;

  if (UpPorts < 0 || UpPorts > Radix) begin : g_bad_up_ports
    $fatal(1, "UpPorts must be at most half of Ports");
  end
  if (PacketFlits < 1 || PacketFlits > 16 || PacketFlits > LaneFlits) begin : g_bad_packet
    $fatal(1, "PacketFlits must be 1 to 16, and fit a lane's share of BufferFlits");
  end
  if (Queues > 1 && Queuing != fl_pkg::Dbbm) begin : g_bad_queues
    $fatal(1, "only DBBM has a choice of Queues");
  end
  if (Classes > 1 && Queuing == fl_pkg::Exchange) begin : g_bad_classes
    $fatal(1, "the exchange buffer has one lane, so Classes must be 1");
  end

  logic [Lanes-1:0][Ports-1:0] room, scarce;
  logic [Ports-1:0][Lanes-1:0][Ports-1:0] want, room_for;
  logic [Ports-1:0][Lanes-1:0] start;
  logic [Ports-1:0][Ports-1:0] req, gnt;
  logic [Ports-1:0] free, hold, head, unused_valid;
  logic [Ports-1:0][HeaderWidth-1:0] header;
  logic [Ports-1:0][DataWidth-1:0] data;

  for (genvar i = 0; i < Ports; i++) begin : g_input
    logic [fl_pkg::index_width(Ports)-1:0] port;
    fl_route #(.Radix(Radix), .UpPorts(UpPorts), .Stages(Stages)) u_route (
      .stage_i,
      .home_i,
      .destination_i(in_header_i[i][$bits(fl_pkg::body_t)+:AddressWidth]),
      .port_o       (port)
    );

    fl_input_buffer #(
      .Queuing     (Queuing),
      .Ports       (Ports),
      .Lanes       (Lanes),
      .LaneFlits   (LaneFlits),
      .Window      (Window),
      .MaxOvertakes(MaxOvertakes),
      .HeaderWidth (HeaderWidth),
      .DataWidth   (DataWidth)
    ) u_buffer (
      .clk_i,
      .rst_i,
      .in_valid_i    (in_valid_i[i]),
      .in_head_i     (in_head_i[i]),
      .in_lane_i     (in_lane_i[i]),
      .in_port_i     (port),
      .in_header_i   (in_header_i[i]),
      .in_data_i     (in_data_i[i]),
      .want_o        (want[i]),
      .room_i        (room_for[i]),
      .free_i        (free),
      .req_o         (req[i]),
      .gnt_i         (gnt[i]),
      .discard_i     (1'b0),
      .start_o       (start[i]),
      .hold_o        (hold[i]),
      .out_valid_o   (unused_valid[i]),
      .out_head_o    (head[i]),
      .out_lane_o    (in_credit_lane_o[i]),
      .out_header_o  (header[i]),
      .out_data_o    (data[i]),
      .credit_valid_o(in_credit_valid_o[i])
    );
  end

  if (Lanes > 1) begin : g_lanes
    fl_credit_turns #(.Ports(Ports), .Lanes(Lanes)) u_turns (
      .clk_i,
      .rst_i,
      .room_i  (room),
      .scarce_i(scarce),
      .want_i  (want),
      .room_o  (room_for),
      .start_i (start)
    );
  end else begin : g_one_lane
    assign room_for = {Ports{room}};

    logic unused;
    assign unused = ^{scarce, want, start};
  end

  // A wavefront that turned steadily would lock in phase with packets of one length, or with its
  // neighbours, and starve inputs. So it rests one time in eight, on a sequence of its own.
  logic rest;
  if (Allocator == fl_pkg::Wavefront) begin : g_dither
    logic [2:0] dice;
    logic [28:0] unused;
    fl_generator u_dice (
      .clk_i, .rst_i, .seed_i(31'({home_i, stage_i})), .next_i(|req), .value_o({unused, dice})
    );
    assign rest = dice == '0;
  end else begin : g_steady
    assign rest = 1'b0;
  end

  fl_allocator #(
    .N         (Ports),
    .Kind      (Allocator),
    .Iterations(Iterations),
    .Arbiter   (Arbiter),
    .OneRequest(int'(Lanes == 1))
  ) u_allocator (
    .clk_i, .rst_i, .req_i(req), .rest_i(rest), .gnt_o(gnt)
  );

  fl_crossbar #(
    .Ports      (Ports),
    .Lanes      (Lanes),
    .LaneFlits  (LaneFlits),
    .PacketFlits(PacketFlits),
    .HeaderWidth(HeaderWidth),
    .DataWidth  (DataWidth)
  ) u_crossbar (
    .clk_i,
    .rst_i,
    .free_o     (free),
    .room_o     (room),
    .scarce_o   (scarce),
    .gnt_i      (gnt),
    .hold_i     (hold),
    .in_head_i  (head),
    .in_lane_i  (in_credit_lane_o),
    .in_header_i(header),
    .in_data_i  (data),
    .out_valid_o,
    .out_head_o,
    .out_lane_o,
    .out_header_o,
    .out_data_o,
    .out_credit_valid_i,
    .out_credit_lane_i
  );

endmodule

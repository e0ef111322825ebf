// What one input of a switch decides as a head flit arrives: the packet's port, and its lane on the
// link beyond. Both are combinational. The straps are those of fl_route.
//
// Where the queue follows the port of each switch, the route is looked at one switch ahead. In all
// other schemes, and towards a NIC, a packet keeps its lane. Only an input that faces down draws
// random ports, as no other sends packets up.
module fl_router #(
  parameter  int Input        = 0,
  parameter  int Routing      = fl_pkg::DModK,
  parameter  int Queuing      = fl_pkg::OneQueue,
  parameter  int Classes      = 1,
  parameter  int Queues       = 1,
  parameter  int Radix        = 4,
  parameter  int UpPorts      = 4,
  parameter  int Stages       = 3,
  parameter  int TopRadix     = Radix,
  localparam int StageWidth   = fl_pkg::index_width(Stages),
  localparam int AddressWidth = fl_pkg::address_width(Radix, Stages, TopRadix),
  localparam int PortWidth    = fl_pkg::index_width(Radix + UpPorts),
  localparam int LaneWidth    = fl_pkg::index_width(Classes * Queues)
) (
  input  logic                    clk_i,
  input  logic                    rst_i,
  input  logic [StageWidth-1:0]   stage_i,
  input  logic [AddressWidth-1:0] home_i,
  input  fl_pkg::salt_t           salt_i,

  input  logic                    head_i,
  input  logic [LaneWidth-1:0]    lane_i,
  input  logic [AddressWidth-1:0] source_i,
  input  logic [AddressWidth-1:0] destination_i,
  output logic [PortWidth-1:0]    port_o,
  output logic [LaneWidth-1:0]    onward_o
);

  logic [15:0] dice;
  logic up;

  fl_route #(
    .Routing(Routing), .Radix(Radix), .UpPorts(UpPorts), .Stages(Stages), .TopRadix(TopRadix)
  ) u_route (.*, .dice_i(dice), .up_o(up));

  if (Routing == fl_pkg::Random && Input < Radix && UpPorts > 0) begin : g_random
    logic [15:0] unused_low;
    fl_generator u_dice (
      .clk_i,
      .rst_i,
      .seed_i (31'({home_i, stage_i, 6'(Input)}) ^ {salt_i, 15'b0}),
      .next_i (head_i && up),
      .value_o({dice, unused_low})
    );
  end else begin : g_no_dice
    assign dice = '0;
  end

  if (fl_pkg::follows_port(Queuing)) begin : g_look_ahead
    logic [PortWidth-1:0] next_port;
    logic unused_up;

    fl_route #(
      .Routing(Routing), .Radix(Radix), .UpPorts(UpPorts), .Stages(Stages), .TopRadix(TopRadix)
    ) u_next (
      .*,
      .stage_i(up ? stage_i + 1'b1 : stage_i - 1'b1),
      .home_i (up ? home_i : destination_i),
      .dice_i ('0),
      .port_o (next_port),
      .up_o   (unused_up)
    );

    logic [LaneWidth-1:0] first_lane;
    assign first_lane = Classes == 1 ? '0 : LaneWidth'(int'(lane_i) / Queues * Queues);
    assign onward_o =
        up || stage_i != '0 ? first_lane + LaneWidth'(int'(next_port) % Queues) : lane_i;
  end else begin : g_same_lane
    assign onward_o = lane_i;
  end

  logic unused;
  assign unused = ^{clk_i, rst_i, head_i, up};

endmodule

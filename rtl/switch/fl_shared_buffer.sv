// Input buffer whose lanes share Depth flits: a dynamically allocated multi-queue (DAMQ).
//
// Each lane is a linked list of packets, and each packet one of slots. Any lane may take any slot:
// its reserve is kept by the sender, in fl_credits. Ports and timing are those of fl_lane_buffer.
module fl_shared_buffer #(
  parameter  int Ports       = 4,
  parameter  int Lanes       = 4,
  parameter  int Depth       = 16,
  parameter  int RouteWidth  = fl_pkg::index_width(Ports),
  parameter  int HeaderWidth = 32,
  parameter  int DataWidth   = 32,
  localparam int LaneWidth   = fl_pkg::index_width(Lanes)
) (
  input  logic                             clk_i,
  input  logic                             rst_i,

  input  logic                             in_valid_i,
  input  logic                             in_head_i,
  input  logic [LaneWidth-1:0]             in_lane_i,
  input  logic [RouteWidth-1:0]            in_route_i,
  input  logic [HeaderWidth-1:0]           in_header_i,
  input  logic [DataWidth-1:0]             in_data_i,

  output logic [Lanes-1:0]                 waiting_o,
  output logic [Lanes-1:0][RouteWidth-1:0] route_o,
  input  logic [Lanes-1:0][Ports-1:0]      way_i,
  input  logic [Ports-1:0]                 free_i,
  output logic [Ports-1:0]                 req_o,
  input  logic [Ports-1:0]                 gnt_i,
  input  logic                             discard_i,
  output logic [Lanes-1:0]                 start_o,
  output logic                             hold_o,

  output logic                             out_valid_o,
  output logic                             out_head_o,
  output logic [LaneWidth-1:0]             out_lane_o,
  output logic [HeaderWidth-1:0]           out_header_o,
  output logic [DataWidth-1:0]             out_data_o,
  output logic                             credit_valid_o
);

  typedef logic [fl_pkg::index_width(Depth)-1:0] slot_t;
  typedef struct packed {
    slot_t slot;  // of its head flit
    logic [RouteWidth-1:0] route;
    fl_pkg::body_t body;
  } packet_t;

  logic [Lanes-1:0] waiting_q;
  packet_t [Lanes-1:0] first_q;  // all are read at once, so this is no RAM
  slot_t last_slot_q[Lanes];
  packet_t next_q[Depth];  // by the slot of the packet ahead

  fl_pkg::body_t [Lanes-1:0] body;
  always_comb begin
    for (int l = 0; l < Lanes; l++) {route_o[l], body[l]} = {first_q[l].route, first_q[l].body};
  end
  assign waiting_o = waiting_q;

  logic [LaneWidth-1:0] start_lane;
  fl_lane_reader #(.Ports(Ports), .Lanes(Lanes)) u_reader (
    .*, .waiting_i(waiting_q), .body_i(body), .start_lane_o(start_lane)
  );

  slot_t write_slot, start_slot;
  packet_t arriving;
  logic arrives, starts, empties, joins_queue;
  assign start_slot  = first_q[start_lane].slot;
  assign arriving    = {write_slot, in_route_i, fl_pkg::body_t'(in_header_i)};
  assign arrives     = in_valid_i && in_head_i;
  assign starts      = |gnt_i;
  assign empties     = starts && start_slot == last_slot_q[start_lane];
  assign joins_queue = waiting_q[in_lane_i] && !(empties && start_lane == in_lane_i);

  always_ff @(posedge clk_i) begin
    if (starts) first_q[start_lane] <= next_q[start_slot];
    if (arrives) begin
      if (joins_queue) next_q[last_slot_q[in_lane_i]] <= arriving;
      else first_q[in_lane_i] <= arriving;
      last_slot_q[in_lane_i] <= write_slot;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_i) begin
      waiting_q <= '0;
    end else begin
      if (empties) waiting_q[start_lane] <= 1'b0;
      if (arrives) waiting_q[in_lane_i] <= 1'b1;
    end
  end

  fl_slot_store #(.Depth(Depth), .HeaderWidth(HeaderWidth), .DataWidth(DataWidth)) u_store (
    .clk_i,
    .rst_i,
    .write_i     (in_valid_i),
    .head_i      (in_head_i),
    .header_i    (in_header_i),
    .data_i      (in_data_i),
    .write_slot_o(write_slot),
    .start_i     (starts),
    .start_slot_i(start_slot),
    .read_i      (credit_valid_o),
    .header_o    (out_header_o),
    .data_o      (out_data_o)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_i) lane_exists_M: assume (!in_valid_i || int'(in_lane_i) < Lanes);
  end

  if (Depth > 1) begin : g_covers
    always_ff @(posedge clk_i) begin
      if (!rst_i) begin
        arrives_as_lane_empties_C: cover (arrives && waiting_q[in_lane_i] && !joins_queue);
        leaves_a_packet_behind_C: cover (starts && !empties);
      end
    end
  end

endmodule

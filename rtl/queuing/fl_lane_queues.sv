// The storage of an fl_lane_buffer: a first-in, first-out queue of Depth flits for each lane.
//
// A packet that arrives shows in waiting_o, route_o and body_o from the next cycle, once it heads
// its lane. start_i takes it, and its head flit is on header_o and data_o in the next cycle. While
// more_i, the next flit of lane_i follows. The stores are read into registers, as block RAM is.
module fl_lane_queues #(
  // Lanes (virtual channels).
  parameter int Lanes = 1,
  // Flits of each lane.
  parameter int Depth = fl_pkg::DefaultBufferDepth,
  // Packets of a lane that wait in registers. 2 keeps every RAM away from a late start_i.
  parameter int Window = 2,
  // Bits of a route, which is kept with each packet.
  parameter int RouteWidth = 2,
  // Bits of a header.
  parameter int HeaderWidth = fl_pkg::DefaultHeaderWidth,
  // Bits of payload in a flit.
  parameter int DataWidth = fl_pkg::DefaultNet.data_width,
  // The lowest bits of a header, which hold the packet's flits after its head.
  parameter int BodyWidth = fl_pkg::body_width(fl_pkg::DefaultNet.packet_flits),

  localparam int LaneWidth = fl_pkg::index_width(Lanes)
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
  output logic [Lanes-1:0][BodyWidth-1:0]  body_o,
  input  logic [Lanes-1:0]                 start_i,
  input  logic                             more_i,
  input  logic [LaneWidth-1:0]             lane_i,

  output logic [HeaderWidth-1:0]           header_o,
  output logic [DataWidth-1:0]             data_o
);

  typedef logic [fl_pkg::index_width(Depth)-1:0] place_t;  // in a lane
  typedef logic [fl_pkg::index_width(Lanes * Depth)-1:0] slot_t;

  // A flit is written before it is fetched, so a block RAM needs no bypass.
  (* no_rw_check, ram_style = fl_pkg::store_style(Lanes * Depth) *)
  logic [DataWidth-1:0] data_q[Lanes * Depth];
  (* no_rw_check, ram_style = fl_pkg::store_style(Lanes * Depth) *)
  logic [HeaderWidth-1:0] header_q[Lanes * Depth];  // in its head flit's slot
  logic [DataWidth-1:0] read_data_q;
  logic [HeaderWidth-1:0] read_header_q;
  slot_t [Lanes-1:0] write_slot_q, read_slot_q;

  logic [Lanes-1:0] writes, fetches;
  for (genvar l = 0; l < Lanes; l++) begin : g_lane
    localparam slot_t First = slot_t'(l * Depth);
    localparam slot_t Last = slot_t'((l + 1) * Depth - 1);

    // A lane of a power of two keeps its upper bits, and needs no test for its end.
    function automatic slot_t after(slot_t slot);
      slot_t next = slot_t'(fl_pkg::successor(32'(slot)));
      if (Depth == 2 ** $bits(place_t)) return First | slot_t'(place_t'(next));
      return slot == Last ? First : next;
    endfunction

    assign writes[l]  = in_valid_i && (Lanes == 1 || in_lane_i == LaneWidth'(l));
    assign fetches[l] = start_i[l] || more_i && (Lanes == 1 || lane_i == LaneWidth'(l));

    logic [Window-1:0] valid;
    logic [Window-1:0][RouteWidth+BodyWidth-1:0] packets;
    fl_window_fifo #(.Depth(Depth), .Window(Window), .Width(RouteWidth + BodyWidth)) u_packets (
      .clk_i,
      .rst_i,
      .push_i (writes[l] && in_head_i),
      .data_i ({in_route_i, BodyWidth'(in_header_i)}),
      .take_i (Window'(start_i[l])),
      .valid_o(valid),
      .data_o (packets)
    );
    assign {waiting_o[l], route_o[l], body_o[l]} = {valid[0], packets[0]};

    always_ff @(posedge clk_i) begin
      if (rst_i) begin
        write_slot_q[l] <= First;
        read_slot_q[l]  <= First;
      end else begin
        if (writes[l]) write_slot_q[l] <= after(write_slot_q[l]);
        if (fetches[l]) read_slot_q[l] <= after(read_slot_q[l]);
        write_wraps_C: cover (writes[l] && write_slot_q[l] == Last);
        read_wraps_C: cover (fetches[l] && read_slot_q[l] == Last);
      end
    end

    logic unused;
    assign unused = ^{valid, packets};
  end

  slot_t write_slot, read_slot;
  assign write_slot = Lanes == 1 ? write_slot_q[0] : write_slot_q[in_lane_i];
  always_comb begin
    read_slot = '0;
    for (int l = 0; l < Lanes; l++) read_slot |= fetches[l] || Lanes == 1 ? read_slot_q[l] : '0;
  end

  always_ff @(posedge clk_i) begin
    if (in_valid_i) data_q[write_slot] <= in_data_i;
    if (in_valid_i && in_head_i) header_q[write_slot] <= in_header_i;
    read_data_q   <= data_q[read_slot];
    read_header_q <= header_q[read_slot];
  end
  assign {header_o, data_o} = {read_header_q, read_data_q};

  always_ff @(posedge clk_i) begin
    if (!rst_i) lane_exists_M: assume (!in_valid_i || int'(in_lane_i) < Lanes);
  end

endmodule

// Input buffer with one first-in, first-out queue of Depth flits for each lane.
//
// A packet arrives as consecutive flits, with its header and output port beside the head flit, and
// only when its lane has room for all of it. From the next cycle it may ask for its port in req_o,
// if it heads its lane, room_i shows credit for that lane and port, free_i shows the port free, and
// no other packet is in mid-read. gnt_i takes one request in the same cycle. The flits then leave
// one a cycle, from the next cycle, and each frees a credit of out_lane_o. With discard_i beside
// the grant they free their credits but are not valid.
module fl_lane_buffer #(
  parameter  int Ports       = 4,
  parameter  int Lanes       = 1,
  parameter  int Depth       = 16,
  parameter  int HeaderWidth = 32,
  parameter  int DataWidth   = 32,
  localparam int PortWidth   = fl_pkg::index_width(Ports),
  localparam int LaneWidth   = fl_pkg::index_width(Lanes)
) (
  input  logic                        clk_i,
  input  logic                        rst_i,

  input  logic                        in_valid_i,
  input  logic                        in_head_i,
  input  logic [LaneWidth-1:0]        in_lane_i,
  input  logic [PortWidth-1:0]        in_port_i,
  input  logic [HeaderWidth-1:0]      in_header_i,
  input  logic [DataWidth-1:0]        in_data_i,

  output logic [Lanes-1:0][Ports-1:0] want_o,  // the port of each lane's next packet
  input  logic [Lanes-1:0][Ports-1:0] room_i,
  input  logic [Ports-1:0]            free_i,
  output logic [Ports-1:0]            req_o,
  input  logic [Ports-1:0]            gnt_i,
  input  logic                        discard_i,
  output logic [Lanes-1:0]            start_o,  // the lane that the grant starts
  output logic                        hold_o,  // a flit read in the next cycle is not the last

  output logic                        out_valid_o,
  output logic                        out_head_o,
  output logic [LaneWidth-1:0]        out_lane_o,
  output logic [HeaderWidth-1:0]      out_header_o,
  output logic [DataWidth-1:0]        out_data_o,
  output logic                        credit_valid_o
);

  if (Ports < 1 || Ports > 64 || Lanes < 1 || Lanes > 64 || Depth < 1) begin : g_bad_size
    $fatal(1, "Ports and Lanes must be 1 to 64, and Depth at least 1");
  end

  typedef logic [fl_pkg::index_width(Lanes * Depth)-1:0] slot_t;
  typedef struct packed {
    logic [PortWidth-1:0] port;
    fl_pkg::body_t body;
  } packet_t;

  logic [DataWidth-1:0] data_q[Lanes * Depth];
  logic [HeaderWidth-1:0] header_q[Lanes * Depth];  // in the slot of the head flit
  slot_t write_slot_q[Lanes], read_slot_q[Lanes];
  logic [LaneWidth-1:0] lane_q;
  logic discard_q;

  logic reading, more, start;
  logic [Lanes-1:0] may_ask, chosen;
  packet_t heads[Lanes];

  for (genvar l = 0; l < Lanes; l++) begin : g_lane
    localparam slot_t First = slot_t'(l * Depth);
    localparam slot_t Last = slot_t'((l + 1) * Depth - 1);

    logic write, read;
    assign write = in_valid_i && (Lanes == 1 || in_lane_i == LaneWidth'(l));
    assign read  = reading && out_lane_o == LaneWidth'(l);

    // The next head waits in a register too, which keeps every RAM out of the grant loop.
    logic waiting, unused_next_valid;
    packet_t unused_next;
    fl_window_fifo #(.Depth(Depth), .Window(2), .Width($bits(packet_t))) u_packets (
      .clk_i,
      .rst_i,
      .push_i (write && in_head_i),
      .data_i ({in_port_i, fl_pkg::body_t'(in_header_i)}),
      .take_i ({1'b0, start_o[l]}),
      .valid_o({unused_next_valid, waiting}),
      .data_o ({unused_next, heads[l]})
    );
    assign want_o[l]  = waiting ? Ports'(1) << heads[l].port : '0;
    assign start_o[l] = start && chosen[l];

    always_ff @(posedge clk_i) begin
      if (rst_i) begin
        write_slot_q[l] <= First;
        read_slot_q[l]  <= First;
      end else begin
        if (write) write_slot_q[l] <= write_slot_q[l] == Last ? First : write_slot_q[l] + 1'b1;
        if (read) read_slot_q[l] <= read_slot_q[l] == Last ? First : read_slot_q[l] + 1'b1;
      end
    end
  end

  logic [Ports-1:0] req[Lanes];
  always_comb begin
    req_o = '0;
    for (int l = 0; l < Lanes; l++) begin
      req[l] = may_ask[l] && !more ? want_o[l] & room_i[l] & free_i : '0;
      req_o |= req[l];
    end
  end
  assign start = |gnt_i;

  logic [LaneWidth-1:0] lane, write_lane;
  if (Lanes == 1) begin : g_one_lane
    assign may_ask    = 1'b1;
    assign chosen     = 1'b1;
    assign write_lane = '0;
    assign out_lane_o = '0;

    logic unused;
    assign unused = lane_q;
  end else begin : g_lanes
    logic [Lanes-1:0] credited, granted;
    for (genvar l = 0; l < Lanes; l++) begin : g_lane
      assign credited[l] = |(want_o[l] & room_i[l]);
      assign granted[l]  = |(req[l] & gnt_i);
    end

    fl_lane_picker #(.Lanes(Lanes)) u_picker (
      .clk_i,
      .rst_i,
      .credited_i(credited),
      .may_ask_o (may_ask),
      .granted_i (granted),
      .chosen_o  (chosen)
    );
    assign write_lane = in_lane_i;
    assign out_lane_o = lane_q;
  end

  always_comb begin
    lane = '0;
    for (int l = 0; l < Lanes; l++) if (chosen[l]) lane |= LaneWidth'(l);
  end

  fl_flit_counter u_reader (
    .clk_i,
    .rst_i,
    .start_i(start),
    .body_i (heads[lane].body),
    .valid_o(reading),
    .head_o (out_head_o),
    .more_o (more),
    .hold_o
  );

  always_ff @(posedge clk_i) begin
    if (in_valid_i) data_q[write_slot_q[write_lane]] <= in_data_i;
    if (in_valid_i && in_head_i) header_q[write_slot_q[write_lane]] <= in_header_i;
    if (start) begin
      lane_q    <= lane;
      discard_q <= discard_i;
    end
  end

  assign out_valid_o    = reading && !discard_q;
  assign out_header_o   = header_q[read_slot_q[out_lane_o]];
  assign out_data_o     = data_q[read_slot_q[out_lane_o]];
  assign credit_valid_o = reading;

  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      lane_exists_M: assume (!in_valid_i || int'(in_lane_i) < Lanes);
      port_exists_M: assume (!(in_valid_i && in_head_i) || int'(in_port_i) < Ports);
      one_requested_grant_M: assume ((gnt_i & ((gnt_i - 1'b1) | ~req_o)) == '0);
      last_lane_leaves_C: cover (start_o[Lanes-1]);
    end
  end

endmodule

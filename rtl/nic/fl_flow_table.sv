// The flows that a NIC is sending, cut into packets of at most PacketFlits flits.
//
// post_i fills a free entry, which is valid from the next cycle. take_i takes the next
// packet of entry_i, described in the same cycle; the flow's last packet frees the entry, unless
// kept_i names it. A kept entry goes on describing that packet.
module fl_flow_table #(
  parameter  int Entries      = 16,
  parameter  int Lanes        = 1,
  parameter  int PacketFlits  = 4,
  parameter  int AddressWidth = 6,
  parameter  int SizeWidth    = 32,
  localparam int EntryWidth   = fl_pkg::index_width(Entries),
  localparam int LaneWidth    = fl_pkg::index_width(Lanes)
) (
  input  logic                    clk_i,
  input  logic                    rst_i,

  input  logic                    post_i,
  input  logic [EntryWidth-1:0]   post_entry_i,
  input  logic [AddressWidth-1:0] post_destination_i,
  input  logic [LaneWidth-1:0]    post_lane_i,
  input  logic [SizeWidth-1:0]    post_flits_i,

  input  logic [Entries-1:0]      kept_i,
  output logic [Entries-1:0]      live_o,
  output logic [Lanes-1:0][Entries-1:0] valid_o,  // the same, by lane

  input  logic                    take_i,
  input  logic [EntryWidth-1:0]   entry_i,
  output logic [AddressWidth-1:0] destination_o,
  output logic [LaneWidth-1:0]    lane_o,
  output logic [SizeWidth-1:0]    left_o,
  output fl_pkg::body_t           body_o,
  output logic                    last_o
);

  logic [Entries-1:0] valid_q;
  logic [AddressWidth-1:0] destination_q[Entries];
  logic [Entries-1:0][LaneWidth-1:0] lane_q;  // all are read at once, so this is no RAM
  logic [SizeWidth-1:0] left_q[Entries];  // flits not yet taken

  assign live_o = valid_q | kept_i;
  for (genvar l = 0; l < Lanes; l++) begin : g_lane
    for (genvar e = 0; e < Entries; e++) begin : g_entry
      assign valid_o[l][e] = live_o[e] && lane_q[e] == LaneWidth'(l);
    end
  end

  assign left_o        = left_q[entry_i];
  assign destination_o = destination_q[entry_i];
  assign lane_o        = lane_q[entry_i];
  assign last_o        = left_o <= SizeWidth'(PacketFlits);
  assign body_o        = (last_o ? fl_pkg::body_t'(left_o) : fl_pkg::body_t'(PacketFlits)) - 1'b1;

  always_ff @(posedge clk_i) begin
    if (take_i && !last_o) left_q[entry_i] <= left_o - SizeWidth'(PacketFlits);
    if (post_i) begin
      destination_q[post_entry_i] <= post_destination_i;
      lane_q[post_entry_i]        <= post_lane_i;
      left_q[post_entry_i]        <= post_flits_i;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_i) begin
      valid_q <= '0;
    end else begin
      if (take_i && last_o) valid_q[entry_i] <= 1'b0;
      if (post_i) valid_q[post_entry_i] <= 1'b1;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      posts_to_free_entry_M: assume (!post_i || !live_o[post_entry_i]);
      flow_is_not_empty_M: assume (!post_i || post_flits_i != '0);
      takes_valid_entry_M: assume (!take_i || valid_q[entry_i]);
      full_C: cover (&live_o);
    end
  end

endmodule

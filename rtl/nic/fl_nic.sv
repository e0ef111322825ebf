// Network interface with the plain transport: flows in, packets out, and no congestion control.
//
// Post. The host hands over a flow when post_valid_i meets post_ready_o; it gets entry
// post_entry_o. A full table pushes back.
// Fetch. Two cycles later at the earliest, the NIC asks for the flow's payload, in order and one
// flit a cycle. The host answers in the same cycle, and cannot stall. A head fetch names the entry
// and the packet's length, and also takes fetch_user_i for the header. The entry is free again
// from the head fetch of the flow's last packet. A fetched flit is on the link in the next cycle.
// Receive. A flit from the link is offered to the host from the next cycle, until recv_ready_i
// takes it. Its credit goes back one cycle later.
//
// No output depends on an input of the same cycle. The link follows the rules of fl_switch.
// address_i is a strap.
module fl_nic #(
  parameter  int Radix        = 4,
  parameter  int Stages       = 3,
  parameter  int Classes      = 1,
  parameter  int Queues       = 1,  // above 1: DBBM
  parameter  int BufferFlits  = 64,
  parameter  int PacketFlits  = 4,
  parameter  int Entries      = 16,
  parameter  int SourceOrder  = fl_pkg::PerDestination,
  parameter  int SizeWidth    = 32,
  parameter  int UserWidth    = 16,
  parameter  int DataWidth    = 32,
  localparam int Lanes        = Classes * Queues,
  localparam int ClassWidth   = fl_pkg::index_width(Classes),
  localparam int LaneWidth    = fl_pkg::index_width(Lanes),
  localparam int EntryWidth   = fl_pkg::index_width(Entries),
  localparam int AddressWidth = fl_pkg::address_width(Radix, Stages),
  localparam int HeaderWidth  = fl_pkg::header_width(Radix, Stages, UserWidth)
) (
  input  logic                    clk_i,
  input  logic                    rst_i,
  input  logic [AddressWidth-1:0] address_i,

  input  logic                    post_valid_i,
  output logic                    post_ready_o,
  output logic [EntryWidth-1:0]   post_entry_o,
  input  logic [AddressWidth-1:0] post_destination_i,
  input  logic [ClassWidth-1:0]   post_class_i,
  input  logic [SizeWidth-1:0]    post_flits_i,

  output logic                    fetch_valid_o,
  output logic                    fetch_head_o,
  output logic [EntryWidth-1:0]   fetch_entry_o,
  output fl_pkg::body_t           fetch_body_o,
  input  logic [UserWidth-1:0]    fetch_user_i,
  input  logic [DataWidth-1:0]    fetch_data_i,

  output logic                    recv_valid_o,
  input  logic                    recv_ready_i,
  output logic                    recv_head_o,
  output logic [HeaderWidth-1:0]  recv_header_o,
  output logic [DataWidth-1:0]    recv_data_o,

  input  logic                    in_valid_i,
  input  logic                    in_head_i,
  input  logic [LaneWidth-1:0]    in_lane_i,
  input  logic [HeaderWidth-1:0]  in_header_i,
  input  logic [DataWidth-1:0]    in_data_i,
  output logic                    in_credit_valid_o,
  output logic [LaneWidth-1:0]    in_credit_lane_o,

  output logic                    out_valid_o,
  output logic                    out_head_o,
  output logic [LaneWidth-1:0]    out_lane_o,
  output logic [HeaderWidth-1:0]  out_header_o,
  output logic [DataWidth-1:0]    out_data_o,
  input  logic                    out_credit_valid_i,
  input  logic [LaneWidth-1:0]    out_credit_lane_i
);

  localparam int LaneFlits = BufferFlits / Lanes;

  if (PacketFlits < 1 || PacketFlits > 16 || PacketFlits > LaneFlits) begin : g_bad_packet
    $fatal(1, "PacketFlits must be 1 to 16, and fit a lane's share of BufferFlits");
  end
  if (Entries < 1 || Entries > 64 || Lanes > 64) begin : g_bad_size
    $fatal(1, "Entries and Classes * Queues must be 1 to 64");
  end
  if (SizeWidth < 5 || SizeWidth > 32) begin : g_bad_size_width
    $fatal(1, "SizeWidth must be 5 to 32");
  end

  fl_nic_sender #(
    .Radix      (Radix),
    .Stages     (Stages),
    .Classes    (Classes),
    .Queues     (Queues),
    .LaneFlits  (LaneFlits),
    .PacketFlits(PacketFlits),
    .Entries    (Entries),
    .SourceOrder(SourceOrder),
    .SizeWidth  (SizeWidth),
    .UserWidth  (UserWidth),
    .DataWidth  (DataWidth)
  ) u_sender (.*);

  fl_nic_receiver #(
    .Lanes      (Lanes),
    .Depth      (Lanes * LaneFlits),
    .HeaderWidth(HeaderWidth),
    .DataWidth  (DataWidth)
  ) u_receiver (.*);

endmodule

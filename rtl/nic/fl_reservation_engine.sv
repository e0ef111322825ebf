// Reservations against the destination's credit pool (CRSP): both ends of the protocol for one NIC.
//
// Every channel moves its message in a cycle with valid and ready both high. An output offer holds
// still until it is taken; an input offer need not. No output depends on an input of the same
// cycle.
//
// Post. A flow gets entry post_entry_o. A full table pushes back.
// Request out. Asks for the flow's next chunk, two cycles after the post or the last packet of the
// chunk before at the earliest. At most Requests chunks are asked for and not yet begun.
// Grant in. Names the entry of a request that was taken in an earlier cycle. It never waits.
// Send. Describes the packets of a granted chunk, from two cycles after the grant at the earliest,
// and with no other chunk's between them. send_last_o marks the flow's last, which frees the entry.
// Request in. Joins a queue. A full queue pushes back.
// Grant out. Answers the oldest request, from the cycle after it came, once the pool covers it.
// Consume. Returns one granted flit to the pool, for use from the next cycle.
module fl_reservation_engine #(
  parameter  int Entries      = 16,
  parameter  int Requests     = 2,
  parameter  int Ageing       = 1,
  parameter  int PacketFlits  = 4,
  parameter  int ChunkFlits   = 16 * PacketFlits,
  parameter  int PoolFlits    = 2 * ChunkFlits,
  parameter  int QueueDepth   = 128,
  parameter  int AddressWidth = 6,
  parameter  int SizeWidth    = 32,
  localparam int EntryWidth   = fl_pkg::index_width(Entries),
  localparam int ChunkWidth   = fl_pkg::count_width(ChunkFlits)
) (
  input  logic                    clk_i,
  input  logic                    rst_i,

  input  logic                    post_valid_i,
  output logic                    post_ready_o,
  output logic [EntryWidth-1:0]   post_entry_o,
  input  logic [AddressWidth-1:0] post_destination_i,
  input  logic [SizeWidth-1:0]    post_flits_i,

  output logic                    request_out_valid_o,
  input  logic                    request_out_ready_i,
  output logic [AddressWidth-1:0] request_out_destination_o,
  output logic [EntryWidth-1:0]   request_out_entry_o,
  output logic [ChunkWidth-1:0]   request_out_flits_o,

  input  logic                    grant_in_valid_i,
  output logic                    grant_in_ready_o,
  input  logic [EntryWidth-1:0]   grant_in_entry_i,

  output logic                    send_valid_o,
  input  logic                    send_ready_i,
  output logic [AddressWidth-1:0] send_destination_o,
  output logic [EntryWidth-1:0]   send_entry_o,
  output fl_pkg::body_t           send_body_o,
  output logic                    send_last_o,

  input  logic                    request_in_valid_i,
  output logic                    request_in_ready_o,
  input  logic [AddressWidth-1:0] request_in_source_i,
  input  logic [EntryWidth-1:0]   request_in_entry_i,
  input  logic [ChunkWidth-1:0]   request_in_flits_i,

  output logic                    grant_out_valid_o,
  input  logic                    grant_out_ready_i,
  output logic [AddressWidth-1:0] grant_out_destination_o,
  output logic [EntryWidth-1:0]   grant_out_entry_o,
  output logic [ChunkWidth-1:0]   grant_out_flits_o,

  input  logic                    consume_i
);

  if (Requests < 1 || Requests > 64) begin : g_bad_requests
    $fatal(1, "Requests must be 1 to 64");
  end
  if (PacketFlits < 1 || PacketFlits > 16) begin : g_bad_packet
    $fatal(1, "PacketFlits must be 1 to 16");
  end else if (ChunkFlits < 1 || ChunkFlits > 4096 || ChunkFlits % PacketFlits != 0)
  begin : g_bad_chunk
    $fatal(1, "ChunkFlits must be 1 to 4096, and a multiple of PacketFlits");
  end
  if (PoolFlits < ChunkFlits || PoolFlits > 65536) begin : g_bad_pool
    $fatal(1, "PoolFlits must be ChunkFlits to 65536: a chunk is granted whole");
  end
  if (QueueDepth < 1 || QueueDepth > 65536) begin : g_bad_queue
    $fatal(1, "QueueDepth must be 1 to 65536");
  end
  if (AddressWidth < 1 || AddressWidth > 32) begin : g_bad_address_width
    $fatal(1, "AddressWidth must be 1 to 32");
  end
  if (SizeWidth < 5 || SizeWidth > 32 || SizeWidth < fl_pkg::count_width(ChunkFlits + 1))
  begin : g_bad_size_width
    $fatal(1, "SizeWidth must be 5 to 32, and hold a size above ChunkFlits");
  end

  fl_reservation_sender #(
    .Entries     (Entries),
    .Requests    (Requests),
    .Ageing      (Ageing),
    .PacketFlits (PacketFlits),
    .ChunkFlits  (ChunkFlits),
    .AddressWidth(AddressWidth),
    .SizeWidth   (SizeWidth)
  ) u_sender (.*);

  fl_reservation_receiver #(
    .QueueDepth  (QueueDepth),
    .ChunkFlits  (ChunkFlits),
    .PoolFlits   (PoolFlits),
    .AddressWidth(AddressWidth),
    .EntryWidth  (EntryWidth)
  ) u_receiver (.*);

endmodule

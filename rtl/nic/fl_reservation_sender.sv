// The sending half of fl_reservation_engine, which gives the ports and their timing.
//
// An entry is free or in one of four states, and goes round them once for each chunk of its flow:
//   NEW        until it is the best NEW entry and another request may be outstanding
//   REQUESTED  while its request is offered, and then until its grant comes
//   GRANTED    until it is the best GRANTED entry and no other chunk has packets left
//   SENDING    until the chunk's last packet is taken
// Both picks end in a register, so an offer holds still and no table read follows a pick.
module fl_reservation_sender #(
  parameter  int Entries      = 16,
  parameter  int Requests     = 2,
  parameter  int Ageing       = 1,
  parameter  int PacketFlits  = 4,
  parameter  int ChunkFlits   = 16 * PacketFlits,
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
  output logic                    send_last_o
);

  localparam int ChunkPackets = ChunkFlits / PacketFlits;

  typedef logic [Entries-1:0] entries_t;
  typedef logic [fl_pkg::count_width(Requests)-1:0] outstanding_t;
  typedef logic [fl_pkg::index_width(ChunkPackets)-1:0] packets_t;

  entries_t new_q, requested_q, granted_q, sending_q;
  logic [AddressWidth-1:0] destination_q[Entries];
  logic [SizeWidth-1:0] left_q[Entries];  // flits not yet sent
  outstanding_t outstanding_q;  // entries that are REQUESTED or GRANTED
  logic request_valid_q;
  logic [EntryWidth-1:0] request_entry_q, send_entry_q;
  packets_t packets_q;  // already sent, of the SENDING chunk

  entries_t live;
  assign live         = new_q | requested_q | granted_q | sending_q;
  assign post_ready_o = !(&live);
  always_comb begin
    post_entry_o = '0;
    for (int e = Entries - 1; e >= 0; e--) if (!live[e]) post_entry_o = EntryWidth'(e);
  end

  logic [SizeWidth-1:0] request_left;
  assign request_left              = left_q[request_entry_q];
  assign request_out_valid_o       = request_valid_q;
  assign request_out_destination_o = destination_q[request_entry_q];
  assign request_out_entry_o       = request_entry_q;
  assign request_out_flits_o =
      request_left < SizeWidth'(ChunkFlits) ? ChunkWidth'(request_left) : ChunkWidth'(ChunkFlits);

  assign grant_in_ready_o = 1'b1;

  logic [SizeWidth-1:0] send_left;
  assign send_left          = left_q[send_entry_q];
  assign send_valid_o       = |sending_q;
  assign send_destination_o = destination_q[send_entry_q];
  assign send_entry_o       = send_entry_q;
  assign send_last_o        = send_left <= SizeWidth'(PacketFlits);
  assign send_body_o = fl_pkg::body_t'(send_last_o ? send_left : SizeWidth'(PacketFlits)) - 1'b1;

  logic post, send, request_waits, may_request, chunk_ends, starts_request, starts_chunk;
  assign post           = post_valid_i && post_ready_o;
  assign send           = send_valid_o && send_ready_i;
  assign request_waits  = request_valid_q && !request_out_ready_i;
  assign may_request    = outstanding_q != outstanding_t'(Requests);
  assign chunk_ends     = send && (send_last_o || packets_q == packets_t'(ChunkPackets - 1));
  assign starts_request = |new_q && may_request && !request_waits;
  assign starts_chunk   = |granted_q && (!send_valid_o || chunk_ends);

  entries_t best_new, best_granted;
  logic [EntryWidth-1:0] best_new_entry, best_granted_entry;

  fl_smallest_first #(
    .Entries  (Entries),
    .Picks    (2),
    .SizeWidth(SizeWidth),
    .Ageing   (Ageing)
  ) u_order (
    .clk_i,
    .rst_i,
    .live_i       (live),
    .admit_i      (post),
    .admit_entry_i(post_entry_o),
    .admit_size_i (post_flits_i),
    .round_i      (send),
    .candidates_i ({new_q, granted_q}),
    .best_o       ({best_new, best_granted}),
    .best_entry_o ({best_new_entry, best_granted_entry})
  );

  entries_t posted, renewed, to_requested, to_granted, to_sending;
  assign posted       = post ? entries_t'(1) << post_entry_o : '0;
  assign renewed      = chunk_ends && !send_last_o ? sending_q : '0;
  assign to_requested = starts_request ? best_new : '0;
  assign to_granted   = grant_in_valid_i ? entries_t'(1) << grant_in_entry_i : '0;
  assign to_sending   = starts_chunk ? best_granted : '0;

  always_ff @(posedge clk_i) begin
    if (starts_request) request_entry_q <= best_new_entry;
    if (starts_chunk) send_entry_q <= best_granted_entry;
    if (send) left_q[send_entry_q] <= send_left - SizeWidth'(PacketFlits);
    if (post) begin
      destination_q[post_entry_o] <= post_destination_i;
      left_q[post_entry_o]        <= post_flits_i;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_i) begin
      new_q           <= '0;
      requested_q     <= '0;
      granted_q       <= '0;
      sending_q       <= '0;
      outstanding_q   <= '0;
      request_valid_q <= 1'b0;
      packets_q       <= '0;
    end else begin
      new_q           <= new_q & ~to_requested | posted | renewed;
      requested_q     <= requested_q & ~to_granted | to_requested;
      granted_q       <= granted_q & ~to_sending | to_granted;
      sending_q       <= (chunk_ends ? '0 : sending_q) | to_sending;
      request_valid_q <= request_waits || starts_request;
      if (starts_request && !starts_chunk) outstanding_q <= outstanding_q + 1'b1;
      if (starts_chunk && !starts_request) outstanding_q <= outstanding_q - 1'b1;
      if (send) packets_q <= chunk_ends ? '0 : packets_q + 1'b1;
    end
  end

  entries_t offered;
  assign offered = request_valid_q ? entries_t'(1) << request_entry_q : '0;

  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      flow_is_not_empty_M: assume (!post_valid_i || post_flits_i != '0);
      grant_answers_request_M:
      assume (!grant_in_valid_i || (to_granted & requested_q & ~offered) != '0);
      one_state_an_entry_A:
      assert ((new_q & requested_q | granted_q & sending_q) == '0
              && ((new_q | requested_q) & (granted_q | sending_q)) == '0);
      outstanding_is_counted_A: assert (int'(outstanding_q) == $countones(requested_q | granted_q));
      outstanding_is_bounded_A: assert (int'(outstanding_q) <= Requests);
      offer_is_requested_A: assert ((offered & ~requested_q) == '0);
      one_chunk_sends_A: assert (!send_valid_o || sending_q == entries_t'(1) << send_entry_q);
      packet_is_not_empty_A: assert (!send_valid_o || send_left != '0);
      sends_within_chunk_A: assert (int'(packets_q) < (send_valid_o ? ChunkPackets : 1));
      table_pushes_back_C: cover (post_valid_i && !post_ready_o);
      request_waits_C: cover (request_waits);
      reserves_next_chunk_C: cover (renewed != '0);
      flow_ends_with_full_chunk_C:
      cover (send && send_left == SizeWidth'(PacketFlits) && int'(packets_q) == ChunkPackets - 1);
    end
  end

  if (Entries > 1) begin : g_two_flows_cover
    always_ff @(posedge clk_i) begin
      if (!rst_i) chunks_back_to_back_C: cover (chunk_ends && starts_chunk);
    end
  end
  if (Entries > Requests) begin : g_limit_cover
    always_ff @(posedge clk_i) if (!rst_i) limit_holds_request_C: cover (|new_q && !may_request);
  end
  // Grants come one at a time, so two meet only behind a third chunk.
  if (Entries > 2 && Requests > 1) begin : g_choice_cover
    always_ff @(posedge clk_i) begin
      if (!rst_i) chooses_among_grants_C: cover (starts_chunk && granted_q != best_granted);
    end
  end

endmodule

// The receiving half of fl_reservation_engine, which gives the ports and their timing.
//
// Requests wait in order of arrival. The oldest is offered its grant, whole, once the pool covers
// it. The pool pays when the grant is taken, and until then can only grow, so an offer holds still.
module fl_reservation_receiver #(
  parameter  int QueueDepth   = 128,
  parameter  int ChunkFlits   = 64,
  parameter  int PoolFlits    = 2 * ChunkFlits,
  parameter  int AddressWidth = 6,
  parameter  int EntryWidth   = 4,
  localparam int ChunkWidth   = fl_pkg::count_width(ChunkFlits)
) (
  input  logic                    clk_i,
  input  logic                    rst_i,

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

  typedef logic [fl_pkg::count_width(PoolFlits)-1:0] pool_t;

  pool_t pool_q;
  logic empty, full, grant;
  logic [fl_pkg::count_width(QueueDepth)-1:0] unused_count;

  fl_fifo #(.Depth(QueueDepth), .Width(AddressWidth + EntryWidth + ChunkWidth)) u_queue (
    .clk_i,
    .rst_i,
    .push_i (request_in_valid_i),
    .data_i ({request_in_source_i, request_in_entry_i, request_in_flits_i}),
    .pop_i  (grant),
    .data_o ({grant_out_destination_o, grant_out_entry_o, grant_out_flits_o}),
    .empty_o(empty),
    .full_o (full),
    .count_o(unused_count)
  );

  assign request_in_ready_o = !full;
  assign grant_out_valid_o  = !empty && pool_q >= pool_t'(grant_out_flits_o);
  assign grant              = grant_out_valid_o && grant_out_ready_i;

  pool_t refilled;
  assign refilled = pool_q + pool_t'(consume_i);

  always_ff @(posedge clk_i) begin
    if (rst_i) pool_q <= pool_t'(PoolFlits);
    else pool_q <= grant ? refilled - pool_t'(grant_out_flits_o) : refilled;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      request_fits_chunk_M:
      assume (!request_in_valid_i
              || (request_in_flits_i != '0 && int'(request_in_flits_i) <= ChunkFlits));
      consumes_granted_flit_M: assume (!consume_i || int'(pool_q) < PoolFlits);
      pool_in_range_A: assert (int'(pool_q) <= PoolFlits);
      whole_pool_serves_head_A: assert (empty || int'(pool_q) < PoolFlits || grant_out_valid_o);
      queue_pushes_back_C: cover (request_in_valid_i && full);
      head_waits_for_pool_C: cover (!empty && !grant_out_valid_o);
      grant_waits_C: cover (grant_out_valid_o && !grant_out_ready_i);
      pool_exhausted_C: cover (pool_q == '0);
    end
  end

  if (PoolFlits > 1) begin : g_refill_cover
    always_ff @(posedge clk_i) if (!rst_i) grants_while_consuming_C: cover (grant && consume_i);
  end

endmodule

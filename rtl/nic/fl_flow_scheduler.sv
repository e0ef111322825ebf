// Chooses the table entry for a new flow, and the entry that sends the next packet.
//
// Both choices are combinational. PerDestination fills the lowest free entry and serves eligible
// entries round-robin, a packet each. Fifo uses the table as a ring and serves only its oldest
// flow, so that packets leave strictly in the order of posting.
module fl_flow_scheduler #(
  parameter  int Entries     = 16,
  parameter  int SourceOrder = fl_pkg::PerDestination,
  localparam int EntryWidth  = fl_pkg::index_width(Entries)
) (
  input  logic                  clk_i,
  input  logic                  rst_i,

  input  logic [Entries-1:0]    valid_i,
  output logic                  free_o,
  output logic [EntryWidth-1:0] free_entry_o,
  input  logic                  post_i,  // the free entry is filled

  input  logic [Entries-1:0]    eligible_i,
  output logic                  pick_o,  // binding
  output logic [EntryWidth-1:0] pick_entry_o,
  input  logic                  last_i   // the picked packet ends its flow
);

  assign free_o = !(&valid_i);

  if (SourceOrder == fl_pkg::PerDestination) begin : g_round_robin
    logic [Entries-1:0] picked;
    fl_rr_arbiter #(.N(Entries)) u_turn (
      .clk_i, .rst_i, .req_i(eligible_i), .advance_i(1'b1), .gnt_o(picked)
    );
    assign pick_o = |eligible_i;

    always_comb begin
      free_entry_o = '0;
      pick_entry_o = '0;
      for (int e = Entries - 1; e >= 0; e--) begin
        if (!valid_i[e]) free_entry_o = EntryWidth'(e);
        if (picked[e]) pick_entry_o |= EntryWidth'(e);
      end
    end

    logic unused;
    assign unused = post_i ^ last_i;
  end else if (SourceOrder == fl_pkg::Fifo) begin : g_ring
    localparam logic [EntryWidth-1:0] Last = EntryWidth'(Entries - 1);
    logic [EntryWidth-1:0] oldest_q, free_q;

    assign free_entry_o = free_q;
    assign pick_entry_o = oldest_q;
    assign pick_o       = eligible_i[oldest_q];

    always_ff @(posedge clk_i) begin
      if (rst_i) begin
        oldest_q <= '0;
        free_q   <= '0;
      end else begin
        if (pick_o && last_i) oldest_q <= oldest_q == Last ? '0 : oldest_q + 1'b1;
        if (post_i) free_q <= free_q == Last ? '0 : free_q + 1'b1;
      end
    end
  end else begin : g_bad_order
    $fatal(1, "SourceOrder must be an fl_pkg::source_order_e");
  end

endmodule

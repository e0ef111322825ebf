// What became of the speculative packets of each entry's chunk.
//
// A packet is owed from speculate_i until its ACK, or until it is resent after its NACK. The first
// NACK halts the entry, until renew_i. owed_o and first_dropped_o are those of send_entry_i, in the
// same cycle, and resend_i resends that packet. All else shows from the next cycle.
module fl_speculation #(
  parameter  int Entries    = 16,
  parameter  int Packets    = 16,
  localparam int EntryWidth = fl_pkg::index_width(Entries),
  localparam int OwedWidth  = fl_pkg::count_width(Packets)
) (
  input  logic                  clk_i,
  input  logic                  rst_i,
  input  logic [Entries-1:0]    renew_i,

  input  logic                  speculate_i,
  input  logic                  resend_i,
  input  logic [EntryWidth-1:0] send_entry_i,
  output logic [OwedWidth-1:0]  owed_o,
  output fl_pkg::index_t        first_dropped_o,

  input  logic                  ack_i,
  input  logic                  nack_i,
  input  logic [EntryWidth-1:0] reply_entry_i,
  input  fl_pkg::index_t        reply_index_i,

  output logic [Entries-1:0]    owing_o,
  output logic [Entries-1:0]    dropped_o,
  output logic [Entries-1:0]    halted_o
);

  typedef logic [Packets-1:0] packets_t;
  typedef logic [OwedWidth-1:0] count_t;

  count_t [Entries-1:0] owed_q;
  packets_t [Entries-1:0] dropped_q;
  logic [Entries-1:0] halted_q;

  packets_t first, refused;
  logic [fl_pkg::index_width(Packets)-1:0] first_index;
  assign first   = dropped_q[send_entry_i] & -dropped_q[send_entry_i];
  assign refused = packets_t'(1) << reply_index_i;
  fl_encoder #(.N(Packets)) u_first (.one_hot_i(first), .index_o(first_index));

  assign owed_o          = owed_q[send_entry_i];
  assign first_dropped_o = fl_pkg::index_t'(first_index);
  assign halted_o        = halted_q;

  for (genvar e = 0; e < Entries; e++) begin : g_entry
    logic speculates, resends, acked, nacked;
    assign {speculates, resends} = send_entry_i == EntryWidth'(e) ? {speculate_i, resend_i} : '0;
    assign {acked, nacked}       = reply_entry_i == EntryWidth'(e) ? {ack_i, nack_i} : '0;
    assign owing_o[e]            = owed_q[e] != '0;
    assign dropped_o[e]          = dropped_q[e] != '0;

    always_ff @(posedge clk_i) begin
      if (rst_i) begin
        {owed_q[e], dropped_q[e], halted_q[e]} <= '0;
      end else begin
        owed_q[e]    <= owed_q[e] + count_t'(speculates) - count_t'(resends) - count_t'(acked);
        dropped_q[e] <= dropped_q[e] & ~(resends ? first : '0) | (nacked ? refused : '0);
        halted_q[e]  <= halted_q[e] && !renew_i[e] || nacked;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      reply_answers_a_packet_M:
      assume (!(ack_i || nack_i)
              || int'(owed_q[reply_entry_i]) > $countones(dropped_q[reply_entry_i]));
      one_nack_for_a_packet_M: assume (!nack_i || (refused & ~dropped_q[reply_entry_i]) != '0);
      packet_is_acked_C: cover (ack_i);
      packet_is_nacked_C: cover (nack_i);
      packet_is_resent_C: cover (resend_i);
    end
  end

endmodule
